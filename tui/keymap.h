/* Which key does what. The help screen and the key bar are drawn from this one table. */
#ifndef TUI_KEYMAP_H
#define TUI_KEYMAP_H

#include <stddef.h>

#include "tui/terminal.h"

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
    ACTION_MEASURE,
    ACTION_GROUP,
    ACTION_SORT_NEXT,
    ACTION_SORT_PREVIOUS,
    ACTION_REVERSE,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_FILTER,
    ACTION_BACK,
    ACTION_DETAILS,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_COUNT,
    ACTION_NONE = ACTION_COUNT,
};

/* What a view must be for an action to mean something in it. */
enum scope {
    SCOPE_ANY,
    SCOPE_TREE,
    SCOPE_GROUPED,
};

enum {
    KEYS_PER_ACTION = 4
};

struct binding {
    key_code keys[KEYS_PER_ACTION]; /* the key bar shows the first */
    const char *help;
    const char *heading; /* starts a section of the help screen */
    const char *label;   /* puts it in the key bar */
    enum scope scope;
};

extern const struct binding keymap[ACTION_COUNT];

enum action keymap_action(key_code key);

struct key_name {
    char text[16];
};
struct key_name keymap_key_name(key_code key);

/* The name of the action's first key. */
struct key_name keymap_name(enum action action);

#endif
