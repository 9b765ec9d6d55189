#include "tui/views/sql/grid.h"

#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/terminal/busy.h"

enum {
    GUTTER = 1,
    GAP = 2,
    NARROWEST_CUT = 6,
};

void grid_open(struct grid *grid, sqlite3_stmt *statement, struct grid_place *place)
{
    result_open(&grid->result, statement);
    grid->place = place;
    grid->widths = memory_zeroed((size_t)grid->result.column_count, sizeof *grid->widths);
    place->row = result_reach(&grid->result, place->row);
    place->column = MIN(place->column, grid->result.column_count - 1);
}

void grid_close(struct grid *grid)
{
    result_close(&grid->result);
    free(grid->widths);
}

static bool is_number(const struct cell *cell)
{
    return cell->type == SQLITE_INTEGER || cell->type == SQLITE_FLOAT;
}

static const char *arrow_of(const struct grid *grid, int column)
{
    const int order = grid->place->order;
    if (abs(order) != column + 1)
        return "";
    return order < 0 ? style_glyphs()->descending : style_glyphs()->ascending;
}

/* A long text leaves room for the next columns; the last may have the whole screen. */
static int width_of(const struct grid *grid, int column)
{
    const bool is_last = column + 1 == grid->result.column_count;
    return MIN(grid->widths[column], is_last ? COLS - GUTTER - 1 : COLS / 3);
}

/* Returns whether the column's visible cells hold a number. */
static bool measure_column(struct grid *grid, int column)
{
    const struct result *result = &grid->result;
    size_t width = text_width(sqlite3_column_name(result->statement, column)) +
                   text_width(arrow_of(grid, column));
    bool has_number = false;
    for (int line = 0; line < grid->rows.height; line++) {
        const struct cell *row = result_row(result, grid->place->top + line);
        struct readable room;
        if (row == NULL)
            continue;
        const size_t cell =
            text_width(result_text(result, row, column, !grid->place->exact, &room));
        width = MAX(width, cell);
        has_number |= is_number(&row[column]);
    }
    grid->widths[column] = MAX(grid->widths[column], (int)width);
    return has_number;
}

static void scroll_to_cursor(struct grid *grid)
{
    struct grid_place *place = grid->place;
    const int height = MAX(grid->rows.height, 1);
    place->top = MAX(MIN(place->top, grid->result.end - height), place->row + 1 - height);
    place->top = MIN(MAX(place->top, grid->result.first), place->row);
    int used = GUTTER - GAP;
    int left = place->column;
    for (; left >= MIN(place->left, place->column); left--) {
        measure_column(grid, left);
        used += GAP + width_of(grid, left);
        if (used >= COLS && left < place->column)
            break;
    }
    place->left = left + 1;
}

static void draw_cell(struct pen pen, enum style style, const char *text, bool to_right)
{
    /* The path of a file or of a call differs from its neighbours at its end. */
    if (text[0] == '/' || strstr(text, " > ") != NULL)
        draw_tail(&pen, style, text);
    else
        draw_right_aligned(&pen, style, text, to_right ? pen_room(&pen) : 0);
    draw_repeated(&pen, style, " ", pen_room(&pen));
}

static void draw_column(struct grid *grid, int column, int start, const struct pattern *search)
{
    const struct result *result = &grid->result;
    const struct grid_place *place = grid->place;
    const bool to_right = measure_column(grid, column);
    const int end = MIN(start + width_of(grid, column), COLS - 1);
    const bool is_cut = end < start + width_of(grid, column);
    if (is_cut && (to_right || end - start < NARROWEST_CUT) && column != place->column)
        return; /* a part of a number would mislead, and a sliver of text says nothing */
    char *heading = memory_format("%s%s", sqlite3_column_name(result->statement, column),
                                  arrow_of(grid, column));
    draw_cell((struct pen){grid->rows.top - 1, start, end},
              column == place->column ? STYLE_MATCH : STYLE_STRONG, heading, to_right);
    free(heading);
    for (int line = 0; line < grid->rows.height; line++) {
        const struct cell *row = result_row(result, place->top + line);
        struct readable room;
        if (row == NULL)
            continue;
        const char *text = result_text(result, row, column, !place->exact, &room);
        enum style style = row[column].type == SQLITE_NULL ? STYLE_DIM : STYLE_PLAIN;
        if (place->top + line == place->row)
            style = column == place->column ? STYLE_BOX_SELECTED : STYLE_SELECTED;
        else if (matcher_finds(matcher_for(search), text))
            style = STYLE_MATCH;
        draw_cell((struct pen){grid->rows.top + line, start, end}, style, text, to_right);
    }
}

void grid_draw(struct grid *grid, struct area area, const struct pattern *search)
{
    const struct grid_place *place = grid->place;
    if (area.height < 1)
        return;
    grid->rows = (struct area){area.top + 1, area.height - 1};
    scroll_to_cursor(grid);
    if (result_row(&grid->result, place->row) != NULL && grid->rows.height > 0) {
        struct pen pen = pen_at_line(grid->rows.top + (int)(place->row - place->top));
        draw_text(&pen, STYLE_SELECTED, ">");
        draw_repeated(&pen, STYLE_SELECTED, " ", COLS);
    }
    int column = place->left;
    int start = GUTTER;
    for (; column < grid->result.column_count && start < COLS - 1; column++) {
        draw_column(grid, column, start, search);
        start += width_of(grid, column) + GAP;
    }
    if (place->left > 0)
        draw_text(&(struct pen){area.top, 0, 1}, STYLE_ACCENT, "<");
    if (column < grid->result.column_count || start - GAP >= COLS)
        draw_text(&(struct pen){area.top, COLS - 1, COLS}, STYLE_ACCENT, ">");
}

int grid_column_at(const struct grid *grid, int screen_column)
{
    int end = GUTTER;
    for (int column = grid->place->left; column < grid->result.column_count; column++) {
        end += width_of(grid, column) + GAP;
        if (screen_column < end)
            return column;
    }
    return -1;
}

static bool select_if_matching(struct grid *grid, int64_t number, struct matcher matcher)
{
    const struct cell *row = result_row(&grid->result, number);
    for (int column = 0; row != NULL && column < grid->result.column_count; column++) {
        struct readable room;
        if (matcher_finds(matcher,
                          result_text(&grid->result, row, column, !grid->place->exact, &room))) {
            grid->place->row = number;
            grid->place->column = column;
            return true;
        }
    }
    return false;
}

/* While the pattern is typed, only among the rows that are held. */
static void search_held_rows(struct grid *grid, const struct pattern *search)
{
    int64_t row = grid->place->row;
    while (row < grid->result.end && !select_if_matching(grid, row, matcher_for(search)))
        row++;
}

static void search_on(struct app *app, struct grid *grid, int step)
{
    if (app->search.text[0] == '\0') {
        error_set(&app->notice, "/ starts a search.");
        return;
    }
    const struct matcher matcher = matcher_for(&app->search);
    int64_t row = grid->place->row + step;
    for (; busy_go_on() && result_reach(&grid->result, row) == row; row += step) {
        if (select_if_matching(grid, row, matcher))
            return;
    }
    if (busy_was_cancelled())
        error_set(&app->notice, "The search was cancelled.");
    else
        error_set(&app->notice, "No match %s.", step > 0 ? "below" : "above");
    grid->place->row = result_reach(&grid->result, grid->place->row);
}

static void click(const struct app *app, struct grid *grid)
{
    const int line = app->mouse.line - grid->rows.top;
    const int column = grid_column_at(grid, app->mouse.column);
    if (line < 0 || line >= grid->rows.height ||
        result_row(&grid->result, grid->place->top + line) == NULL)
        return;
    grid->place->row = grid->place->top + line;
    grid->place->column = column >= 0 ? column : grid->place->column;
}

bool grid_act(struct app *app, struct grid *grid, int action)
{
    struct grid_place *place = grid->place;
    if (action == ACTION_FIRST || action == ACTION_LAST) {
        place->row = result_reach(&grid->result, action == ACTION_FIRST ? 0 : INT64_MAX / 2);
    } else if (action < ACTION_FIRST) {
        const int distance = keymap_distance(action, MAX(grid->rows.height, 1));
        place->row = result_reach(&grid->result, place->row + distance);
        place->top += action >= ACTION_PAGE_DOWN ? distance : 0;
    } else if (action == ACTION_IN) {
        place->column = MIN(place->column + 1, grid->result.column_count - 1);
    } else if (action == ACTION_OUT) {
        place->column = MAX(place->column - 1, 0);
    } else if (action == ACTION_SEARCH_CHANGED) {
        search_held_rows(grid, &app->search);
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        search_on(app, grid, action == ACTION_NEXT_MATCH ? 1 : -1);
    } else if (action == ACTION_CLICK) {
        click(app, grid);
    } else {
        return false;
    }
    return true;
}
