/* What a view is. A new one is a file in views/ and a row in views/all.h.
 *
 * A view fills the shared list (list.h), draws an area of its own (draw.h, style.h), or draws
 * above its list. The app draws the tabs, the banner, the status, the detail pane and the key bar,
 * and gives the list its keys: moving, folding, sorting, searching, filtering and the mouse.
 * What a view may read and ask of the app is in app.h. views/top.c is an example.
 *
 * Any query on the app's connections, in any callback, shows progress if it is slow, and fails
 * with SQLITE_INTERRUPT if the user cancels it. */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include <stdio.h>

#include "analyzer/frontend/tables/table.h"
#include "format/error.h"
#include "tui/keymap.h"
#include "tui/list/list.h"
#include "tui/measure.h"
#include "tui/views/all.h"

struct app;

/* What Tab keeps and a jump carries. NULL and 0 mean none; give all that is known. */
struct subject {
    const char *name;   /* of a pass or any other span */
    const char *detail; /* of that span */
    int64_t path_id;    /* call_tree.id */
    int64_t span_id;
    const char *function; /* as `frame` names it */
    int64_t line;         /* of that function */
    bool wants_calls;     /* for a jump to Top: open the name or the function */
};

struct view {
    const struct view_type *type;
    void *state; /* `state_size` zeroed bytes that outlive every load: a zoom, a mode, a history */

    /* Set by load(), and empty when it is called. */
    void *data;
    struct list list;           /* left empty by a view that has none */
    const char *advice;         /* shown in place of the view: what to record to get its data */
    const struct binding *keys; /* in place of its type's, for a view with several screens */
    const char *measure_title;  /* if what it shows is not the app's measure */
    bool is_new_list;           /* it has other columns than the last, and takes no place from it */

    enum measure_scope scope; /* for a measure outside it, the view shows another */

    /* The app's own. */
    bool loaded;
    bool stale;
    struct error failure;
};

struct screen_keys {
    const char *title;
    const struct binding *keys;
};

/* Only `title`, `question` and `load` are required. The callbacks after `release` are called only
 * after a load that succeeded, and while there is advice only act() is, with the view's own
 * actions. */
struct view_type {
    const char *title;
    const char *question; /* that it answers, for --keys and the manual */
    size_t state_size;
    void (*release_state)(void *state); /* frees what the state points to, at exit */

    /* The view's keys, ended by {0}; they win over the common ones in keymap.c. The help and the
     * key bar come from both tables. A row with a common action and no keys says what that action
     * does here. A view without a list has no common keys for moving or searching but those that it
     * names in this way. */
    const struct binding *keys;
    /* Of a view with several screens: every table that it uses, for --keys. Ended by {0}. */
    const struct screen_keys *screens;

    /* Whether this input gets the view at all. NULL if every input does. */
    bool (*offer)(const struct app *app);

    /* Called when the view is first shown, and again when it is shown after a change of the
     * connection, the measure or the selection. The app then carries the list's cursor, folds,
     * order and filter over by name; a view keeps any other place in its state. The earlier data is
     * released after the new load, and release() follows even a failure if `data` is set. */
    bool (*load)(struct app *app, struct view *view, struct error *error);
    void (*release)(void *data);
    bool ignores_measure; /* spares it that load, and keeps the measure off its screen */
    bool shows_all_spans; /* of the selected threads, whatever else the selection says */
    bool ignores_marks;   /* a window that was marked by key */

    /* Takes lines from the top of `rest`, which is as wide as the screen and may be as low as one
     * line. The list, if there is one, gets those that are left. */
    void (*draw)(struct app *app, struct view *view, struct area *rest);

    /* Sees every action first, an enum action or its own; false leaves it to the list and the app.
     * Esc reaches it as ACTION_BACK only once no jump, search or filter is left to end, and a click
     * on the selected row as ACTION_OPEN. A wheel action that is left comes again as three of
     * ACTION_UP or ACTION_DOWN. */
    bool (*act)(struct app *app, struct view *view, int action);

    /* How many steps its ACTION_BACK can undo. Those taken since a jump go before the jump. */
    size_t (*count_steps)(const struct view *view);
    /* What is selected, when the view is left; the app copies the texts. */
    struct subject (*selected)(const struct app *app, const struct view *view);

    /* Goes to a subject on arrival by Tab or by app_jump(), after any load. It may lack what this
     * view would want, and then the view stays as it is. It is called while there is advice too,
     * and may call app_reload(). */
    void (*select)(struct app *app, struct view *view, const struct subject *subject);

    /* The line under the view, in any bytes. If it writes none: the selected row's path. */
    void (*status)(const struct app *app, const struct view *view, FILE *out);

    /* The lines of the detail pane, with names written by text_print(). They follow the selected
     * row's name and figures, if there is a list. */
    void (*describe)(const struct app *app, const struct view *view, FILE *out);

    /* Writes the view as TABLE_ALIGNED or TABLE_CSV. If it is NULL or returns false, having written
     * nothing, the app saves the list's rows or, without a list, the screen as text. If it
     * fails on the way, it puts the cause in the notice, and the file is removed. */
    bool (*save)(struct app *app, struct view *view, FILE *out, enum table_format format);
};

#define NO_SPANS_ADVICE                                     \
    "This input has no spans. To get them, record with\n\n" \
    "    passtrace record -- COMMAND\n\n"                   \
    "and mark the program's passes with PASSTRACE_SCOPE()."

#define NO_ALLOCATIONS_ADVICE                                     \
    "This input has no allocations. To get them, record with\n\n" \
    "    passtrace record --alloc stacks -- COMMAND\n\n"          \
    "or call passtrace_alloc() from the program's own allocator."

#define NO_STACKS_ADVICE                                                              \
    "This input does not say which functions allocated. To get that, record with\n\n" \
    "    passtrace record --alloc stacks -- COMMAND"

#endif
