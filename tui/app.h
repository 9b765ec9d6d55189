/* The browser's state, and moving between views. */
#ifndef TUI_APP_H
#define TUI_APP_H

#include "analyzer/query/banner.h"
#include "tui/page.h"
#include "tui/view.h"

enum {
    MAX_VIEWS = 3
};

enum typing {
    TYPING_NOTHING,
    TYPING_SEARCH,
    TYPING_FILTER,
};

struct app {
    sqlite3 *db;
    const char *input_name;
    struct banner banner;

    struct view views[MAX_VIEWS];
    int view_count; /* of those that this input gets */
    struct view *view;
    struct view *opened_from; /* where going back leads, or NULL */
    const struct measure *measure;
    /* Until the cursor is moved there is no selection to keep, and every list starts at its top. */
    bool has_selection;

    struct pattern search;
    enum typing typing;
    struct pattern typed;
    struct {
        struct pattern pattern;
        item_id selected;
        size_t top;
    } before_typing;

    struct page page;    /* covers the view while it has text */
    struct error notice; /* replaces the key bar until the next key */
    int page_height;     /* in rows, as last drawn */
    bool quitting;
};

/* Loads the first view. Call app_free() whatever the result. */
bool app_start(struct app *app, sqlite3 *db, const char *input_name, struct error *error);
void app_free(struct app *app);

/* What to show in place of the rows; NULL if there are rows to show. */
const char *app_advice(const struct app *app);

/* These keep the selected pass. One that fails or is cancelled changes only the notice. */
void app_step_view(struct app *app, int step);
void app_open_selection_in(struct app *app, const struct view_type *type);
void app_regroup(struct app *app, int grouping);
void app_next_measure(struct app *app);
void app_sort(struct app *app, struct sort_order order);
void app_go_back(struct app *app);

/* actions.c */
void app_handle_key(struct app *app, key_code key);

/* screen.c */
void app_draw(struct app *app);

#endif
