/* The TUI's state, and what a view may ask of it. */
#ifndef TUI_APP_H
#define TUI_APP_H

#include "analyzer/frontend/command.h"
#include "analyzer/model/selection.h"
#include "analyzer/query/banner.h"
#include "tui/measure.h"
#include "tui/page.h"
#include "tui/view.h"

/* In the `ts` of spans, from `begin` up to `end`. */
struct marked_range {
    bool marked;
    int64_t begin, end;
};

/* A line of text to be typed at the bottom of the screen. What it points to must last till then. */
struct question {
    const char *label;          /* "SQL: " */
    const char *text;           /* to start with; may be NULL */
    const char *const *history; /* oldest first, for Up and Down */
    size_t history_count;
    bool takes_lines; /* of a paste */
    void (*accept)(struct app *app, struct view *view, const char *text);

    /* Each may be NULL. */
    void (*edit)(struct app *app, struct view *view, const char *text);
    void (*cancel)(struct app *app, struct view *view);
    void (*complete)(struct app *app, struct view *view, struct line *line); /* on Tab */
};

struct app {
    /* For views to read. */
    sqlite3 *db;   /* another one after app_need_spans() and with --follow: do not keep it */
    sqlite3 *base; /* the roll-ups of --base OLD, or NULL */
    const char *input_name, *base_name;
    const struct measure *measure;
    struct selection selection; /* the totals of `db` show only it; its spans stay whole */
    struct marked_range range;  /* the selection's window */
    bool is_marked_by_key;      /* the window is in this input's own `ts` */
    bool opens_on_functions;    /* the input has samples, and no tree of passes */
    struct pattern search;      /* see matcher_for() */
    struct {
        int line, column;
    } mouse;             /* of the click or the wheel that act() is told of */
    int page_height;     /* in rows, as last drawn */
    struct error notice; /* a view may set it: it replaces the key bar until the next key */

    /* The rest is the app's own. */
    struct operands inputs;
    struct follower *follower; /* NULL without --follow */
    struct banner banner;
    struct measures measures;
    struct call_tree tree; /* of `db`, once read: a copy is quicker than another reading */
    struct digest *digest; /* see stacks_digest() */

    struct view views[VIEW_COUNT]; /* without a type if this input does not get it */
    struct view *view;
    struct view *opened_from; /* where going back leads, or NULL */
    struct {
        struct pattern search, filter;
        size_t steps;
    } after_jump;
    struct subject subject;
    char *subject_texts[3];
    /* Until the cursor is moved there is no subject to keep, and every list starts at its top. */
    bool has_subject;

    struct question question; /* without a label while nothing is typed */
    struct line line;
    struct line unsent;      /* while the history is shown */
    size_t history_position; /* history_count at the line being typed */
    struct {
        struct pattern pattern;
        item_id selected;
        size_t top;
    } before_typing;

    struct page page; /* covers the view while it has text */
    bool shows_details;
    int tab_ends[VIEW_COUNT]; /* columns, as last drawn */
    bool has_stacks, has_spans;
    bool has_allocations; /* they were asked for, at least */
    bool quitting;
};

/* Files are first read for their roll-ups alone, which is fast. Call this from load(), before using
 * `db`, to have `span`, `mark`, `stack` and `stack_alloc` too; the first call reads them again.
 * A database may still lack them, if it was imported so. */
bool app_need_spans(struct app *app, struct error *error);

/* The same for `stack`, `stack_alloc` and `stack_time` alone. */
bool app_need_stacks(struct app *app, struct error *error);

/* Loads the current view again, after a change of its state. On failure it keeps its data and the
 * notice says why; on success pointers into the old data are dead. */
enum place {
    PLACE_KEPT,
    PLACE_RESET,
};
bool app_reload(struct app *app, enum place place);

/* Shows a subject in another view, from which Esc leads back. */
void app_jump(struct app *app, enum view_id id, struct subject subject);

/* Spans have their ids only after app_need_spans(). This sees to that from act(), and loads the
 * view again with its cursor on the row of the same number. On failure the notice says why. */
bool app_reload_with_spans(struct app *app);

/* Sets the selection's window. On failure the notice says why. The current view is loaded again
 * after act() returns. Every statement on `db` is reset. */
bool app_mark_range(struct app *app, struct marked_range range);

void app_ask(struct app *app, struct question question);

/* Leaves the screen to $VISUAL or $EDITOR, at the line if that is positive. */
void app_edit_file(struct app *app, const char *path, int64_t line);

#endif
