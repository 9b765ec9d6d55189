/* A view fills the shared list from the query layer and adds the keys that are its own.
 * A new view is one file and one row in app.c. */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include <sqlite3.h>

#include "format/error.h"
#include "tui/keymap.h"
#include "tui/list.h"

struct app;

struct view {
    const struct view_type *type;
    int grouping; /* chosen before loading; its meaning is the view's own */
    bool loaded;
    void *data;
    struct list list;
    const struct measure *sorted_for;
    const char *name_heading;
    const char *advice; /* for an input that gives it no rows */
};

struct view_type {
    const char *title;
    enum scope scope;

    /* Whether this input gets the view at all. NULL if every input does. */
    bool (*offer)(sqlite3 *db, bool *offered, struct error *error);

    /* Sets data, list, name_heading and advice. `release` follows even a failure. */
    bool (*load)(struct view *view, sqlite3 *db, struct error *error);
    void (*release)(void *data);

    /* Puts what is costliest by this measure in sight. */
    void (*arrange)(struct list *list, const struct measure *measure);

    /* Gets the actions that do not work alike in every view. */
    void (*act)(struct app *app, enum action action);
};

#define NO_SPANS_ADVICE                                     \
    "This input has no spans. To get them, record with\n\n" \
    "    passtrace record -- COMMAND\n\n"                   \
    "and mark the program's passes with PASSTRACE_SCOPE()."

extern const struct view_type passes_view;
extern const struct view_type top_view;
extern const struct view_type processes_view;

#endif
