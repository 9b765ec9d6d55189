/* Which key does what. The help screen, the key bar and the manual are drawn from these tables. */
#ifndef TUI_KEYMAP_H
#define TUI_KEYMAP_H

#include <stddef.h>

#include "tui/terminal/terminal.h"

/* In the order of the help screen. */
enum action {
    ACTION_DOWN,
    ACTION_UP,
    ACTION_PAGE_DOWN,
    ACTION_PAGE_UP,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN,
    ACTION_IN,
    ACTION_OUT,
    ACTION_PARENT,
    ACTION_UNFOLD,
    ACTION_FOLD,
    ACTION_UNFOLD_ALL,
    ACTION_FOLD_ALL,
    ACTION_COSTLIEST,
    ACTION_NEXT_VIEW,
    ACTION_PREVIOUS_VIEW,
    ACTION_GO_TO_VIEW,
    ACTION_NAME_VIEW,
    ACTION_MEASURE,
    ACTION_PREVIOUS_MEASURE,
    ACTION_SORT_NEXT,
    ACTION_SORT_PREVIOUS,
    ACTION_REVERSE,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_FILTER,
    ACTION_SELECT,
    ACTION_ONLY,
    ACTION_HIDE,
    ACTION_BACK,
    ACTION_DETAILS,
    ACTION_ALL_DETAILS,
    ACTION_SAVE,
    ACTION_PAUSE,
    ACTION_MOUSE,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_COUNT,
    ACTION_NONE = ACTION_COUNT,

    /* These have no key. */
    ACTION_SEARCH_CHANGED, /* as it is typed, and when it ends */
    ACTION_CLICK,
    ACTION_WHEEL_UP,
    ACTION_WHEEL_DOWN,

    ACTION_OWN, /* a view numbers its own from here */
};

/* What must be so for a common key to mean something. */
enum scope {
    SCOPE_ANY = 0,
    SCOPE_LIST = 1,
    SCOPE_TREE = 2,
    SCOPE_COLUMNS = 4,
    SCOPE_MEASURED = 8,
    SCOPE_FOLLOWING = 16,
};

enum {
    KEYS_PER_ACTION = 4
};

struct binding {
    int action;
    key_code keys[KEYS_PER_ACTION]; /* the key bar shows the first */
    unsigned scope;                 /* of a common key: bits of enum scope */
    const char *help;
    const char *label;   /* puts it in the key bar */
    const char *heading; /* of a common key: starts a section of the help screen */
};

extern const struct binding keymap[ACTION_COUNT];

enum {
    MAX_BINDINGS = 96
};

struct bindings {
    struct binding items[MAX_BINDINGS];
    size_t count;
};

/* A view's keys, which may be NULL; a row without keys gets those of its common action. */
struct bindings keymap_own(const struct binding *own);

/* Those, then the common ones within `scopes` that it leaves. */
struct bindings keymap_merge(const struct binding *own, unsigned scopes);

int bindings_action(const struct bindings *bindings, key_code key);

/* By the common keys alone. */
enum action keymap_action(key_code key);

/* How many rows the action moves; 0 if it is no movement. */
int keymap_distance(int action, int page_height);

struct key_name {
    char text[16];
};
struct key_name keymap_key_name(key_code key);

/* The name of the action's first key. */
struct key_name keymap_name(enum action action);

#endif
