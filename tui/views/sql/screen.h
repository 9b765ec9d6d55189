/* What the SQL view holds, and how that is drawn, described and saved. */
#ifndef TUI_VIEWS_SQL_SCREEN_H
#define TUI_VIEWS_SQL_SCREEN_H

#include "tui/views/sql/grid.h"
#include "tui/views/sql/line.h"
#include "tui/views/sql/menu.h"
#include "tui/views/sql/query.h"

struct sql_state {
    struct sql_request {
        struct line query; /* empty for the menu */
        struct grid_place place;
    } request;
    struct query_line line;
    item_id menu_item;
    char *span_name; /* selected in another view, or NULL */
};

struct sql_screen {
    sql_menu menu;
    struct grid grid; /* without a statement in the menu and after a failure */
    struct query_failure failure;
};

bool sql_has_rows(const struct view *view);
const struct cell *sql_selected_row(const struct view *view);
const struct menu_entry *sql_selected_entry(const struct view *view);

/* The view's callbacks. */
void sql_draw(struct app *app, struct view *view, struct area *rest);
void sql_status(const struct app *app, const struct view *view, FILE *out);
void sql_describe(const struct app *app, const struct view *view, FILE *out);
bool sql_save(struct app *app, struct view *view, FILE *out, enum table_format format);

#endif
