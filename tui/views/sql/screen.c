#include "tui/views/sql/screen.h"

#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/sql/session.h"

bool sql_has_rows(const struct view *view)
{
    return ((const struct sql_screen *)view->data)->grid.result.statement != NULL;
}

const struct cell *sql_selected_row(const struct view *view)
{
    const struct grid *grid = &((const struct sql_screen *)view->data)->grid;
    return sql_has_rows(view) ? result_row(&grid->result, grid->place->row) : NULL;
}

/* Takes at most a third of the lines. */
static void draw_lines(struct area *rest, enum style style, const char *text)
{
    char *safe = safe_copy(text);
    const int room = MIN(MAX(rest->height / 3, 1), rest->height);
    const int needed = draw_wrapped((struct area){rest->top, room}, style, safe, 0);
    free(safe);
    const int height = MIN(needed, room);
    *rest = (struct area){rest->top + height, rest->height - height};
}

/* The query around the place of its error, and a caret under it. */
static void draw_place(struct area *rest, const char *query, size_t place)
{
    struct pen pen = {rest->top, 0, COLS * 2 / 3};
    char *before = memory_copy_text(query, place);
    draw_tail(&pen, STYLE_PLAIN, before);
    free(before);
    draw_text(&(struct pen){pen.line + 1, pen.column, COLS}, STYLE_WARNING, "^");
    pen.end = COLS;
    draw_text(&pen, STYLE_PLAIN, query + place);
    *rest = (struct area){rest->top + 2, rest->height - 2};
}

void sql_draw(struct app *app, struct view *view, struct area *rest)
{
    const struct sql_state *state = view->state;
    struct sql_screen *screen = view->data;
    const char *query = state->request.query.text;
    query_line_draw(app, &state->line, rest);
    if (selection_is_set(&app->selection) && rest->height > 4)
        draw_lines(rest, STYLE_ACCENT,
                   "Totals follow the selection; span, mark, sample and allocation do not.");
    if (query[0] == '\0')
        return;
    if (!sql_has_rows(view) && screen->failure.place != SIZE_MAX && rest->height > 2)
        draw_place(rest, query, screen->failure.place);
    else if (rest->height > 2)
        draw_lines(rest, STYLE_DIM, query);
    const struct error *error =
        sql_has_rows(view) ? &screen->grid.result.stop : &screen->failure.error;
    if (error->message[0] != '\0') {
        char *text =
            memory_format("%s: %s", sql_has_rows(view) ? "Stopped" : "Error", error->message);
        draw_lines(rest, STYLE_WARNING, text);
        free(text);
    }
    if (sql_has_rows(view))
        grid_draw(&screen->grid, *rest, &app->search);
}

const struct menu_entry *sql_selected_entry(const struct view *view)
{
    return view->list.items != NULL ? view->list.items[list_selected(&view->list)].row : NULL;
}

void sql_status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct grid *grid = &((const struct sql_screen *)view->data)->grid;
    const struct result *result = &grid->result;
    const struct cell *row = sql_selected_row(view);
    struct readable room;
    if (row != NULL)
        fprintf(out, "row %s of %s%s  %s: %s", readable_exact(grid->place->row + 1).text,
                readable_exact(result->seen).text, result->is_counted ? "" : "+",
                sqlite3_column_name(result->statement, grid->place->column),
                result_text(result, row, grid->place->column, false, &room));
    else if (sql_has_rows(view))
        fputs(result->is_counted ? "No rows." : "No rows yet: j tries again.", out);
}

void sql_describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct result *result = &((const struct sql_screen *)view->data)->grid.result;
    const struct cell *row = sql_selected_row(view);
    const struct menu_entry *entry = sql_selected_entry(view);
    if (entry != NULL && entry->query != NULL) {
        char *sql = query_expand(entry->query);
        text_print(out, sql);
        free(sql);
    }
    for (int i = 0; row != NULL && i < result->column_count; i++) {
        const char *name = sqlite3_column_name(result->statement, i);
        struct readable exact;
        struct readable in_units;
        const char *text = result_text(result, row, i, false, &exact);
        fprintf(out, "%*s", MAX(16 - (int)text_width(name), 0), "");
        text_print(out, name);
        fputs("  ", out);
        text_print(out, text);
        if (strcmp(text, result_text(result, row, i, true, &in_units)) != 0)
            fprintf(out, " (%s)", in_units.text);
        fputc('\n', out);
    }
}

/* Runs the query again, so that every row is saved, whole, and none is held. */
bool sql_save(struct app *app, struct view *view, FILE *out, enum table_format format)
{
    const struct sql_request *request = &((const struct sql_state *)view->state)->request;
    struct query_failure failure;
    sqlite3_stmt *statement = sql_has_rows(view) ? query_prepare(app->db, request->query.text,
                                                                 request->place.order, &failure)
                                                 : NULL;
    if (statement == NULL)
        return false;
    struct sql_session session = {app->db, format, .table = table_begin(out, format, NULL, 0)};
    if (!session_print(&session, statement, !request->place.exact))
        error_set(&app->notice, "%s", sqlite3_errmsg(app->db));
    table_end(session.table);
    sqlite3_finalize(statement);
    return true;
}
