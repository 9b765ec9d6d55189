#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/views/flame_box.h"
#include "tui/views/timeline/board.h"

enum {
    LEAST_HEIGHT_FOR_CLOCK = 16, /* of the screen */
    LEAST_WAIT_LABEL = 6 /* the columns in which a part of the call's name tells something */
};

struct painter {
    struct board *board;
    struct matcher matcher;
    const struct timeline_lane *lane;
    int line;
    const struct timeline_item **cells; /* what each column of the line shows */
    const struct timeline_item **above; /* the same for the line before */
    bool has_parents_above;
};

static enum style style_of_text(struct painter *painter, int64_t id, bool is_detail)
{
    struct board *board = painter->board;
    struct map *styles = is_detail ? &board->detail_styles : &board->name_styles;
    const uint64_t known = map_get(styles, (uint64_t)id);
    if (known != 0)
        return (enum style)(known - 1);
    const char *text = (is_detail ? timeline_detail : timeline_name)(&board->reader, id);
    const enum style style = painter->matcher.pattern[0] == '\0'     ? style_for_name(text)
                             : matcher_finds(painter->matcher, text) ? STYLE_BOX_MATCH
                                                                     : STYLE_BOX_NEUTRAL;
    if (board->reader.sql.failure == NULL)
        map_add(styles, (uint64_t)id, (uint64_t)style + 1);
    return style;
}

static enum style style_of(struct painter *painter, const struct timeline_item *item)
{
    const bool searching = painter->matcher.pattern[0] != '\0';
    switch (item->kind) {
    case TIMELINE_SPAN:
        if (painter->board->trail.count > 0)
            return board_trail_step(painter->board, item->id) != 0 ? STYLE_BOX_MATCH
                                                                   : STYLE_BOX_NEUTRAL;
        if (searching &&
            ((item->detail != 0 && style_of_text(painter, item->detail, true) == STYLE_BOX_MATCH) ||
             (item->has_arguments &&
              board_argument_matches(painter->board, painter->matcher, item->id))))
            return STYLE_BOX_MATCH;
        return style_of_text(painter, item->name, false);
    case TIMELINE_MARK:
        return style_of_text(painter, item->name, false) == STYLE_BOX_MATCH ? STYLE_BOX_MATCH
                                                                            : STYLE_ACCENT;
    case TIMELINE_SAMPLE:
        return item->is_wait ? STYLE_DIM : STYLE_TIME_BAR;
    case TIMELINE_GAP:
        return STYLE_WARNING;
    case TIMELINE_DEATH:
        return STYLE_BANNER;
    default:
        return STYLE_BOX_NEUTRAL;
    }
}

static char *label_of(struct painter *painter, const struct timeline_item *item, int room)
{
    struct writing writing;
    board_print_label(writing_begin(&writing), painter->board, painter->lane, item, room);
    return writing_end(&writing);
}

static int free_cells(const struct painter *painter, int from, int direction)
{
    int count = 0;
    for (; from >= 0 && from < painter->board->window.columns && painter->cells[from] == NULL;
         from += direction)
        count++;
    return count;
}

/* A symbol, and the label on a side that has room for all of it. */
static void draw_moment(struct painter *painter, const struct timeline_item *item, struct pen pen,
                        enum style style, const char *symbol)
{
    const int column = pen.column - painter->board->gutter;
    draw_repeated(&pen, style, symbol, 1);
    const int after = free_cells(painter, column + 1, 1);
    const int before = item->kind == TIMELINE_DEATH ? free_cells(painter, column - 1, -1) : 0;
    if (MAX(after, before) < 2)
        return;
    char *label = label_of(painter, item, 0);
    const int width = (int)text_width(label);
    if (width < MAX(after, before)) {
        pen.column -= width < after ? 0 : width + 2;
        pen.end = pen.column + width + 1;
        draw_text(&pen, item->kind == TIMELINE_DEATH ? STYLE_WARNING : STYLE_PLAIN, label);
        draw_repeated(&pen, STYLE_PLAIN, " ", 1);
    }
    free(label);
}

/* A column has its last sample. If the next one is overdue at its end, the thread had stopped. */
static const char *hatching_of(const struct board *board, const struct timeline_item *item,
                               struct cells cells)
{
    const struct glyphs *glyphs = style_glyphs();
    const int64_t dur = item->end - item->ts;
    if (item->kind == TIMELINE_GAP)
        return text_is_utf8() ? "░" : "~";
    if (item->is_wait)
        return glyphs->waiting;
    return dur > 0 && board->window.ts + board->window.step * cells.end - item->end > dur
               ? glyphs->partly_running
               : glyphs->running;
}

static void draw_item(struct painter *painter, const struct timeline_item *item, struct cells cells,
                      enum style style)
{
    const int gutter = painter->board->gutter;
    struct pen pen = {painter->line, gutter + cells.first, gutter + cells.end};
    const int width = pen_room(&pen);
    if (item->kind == TIMELINE_MARK || item->kind == TIMELINE_DEATH) {
        const char *end = painter->lane->ending == ENDING_RUNNING ? ">" : "X";
        const char *mark = text_is_utf8() ? "◆" : "*";
        draw_moment(painter, item, pen, style, item->kind == TIMELINE_DEATH ? end : mark);
        return;
    }
    const int room = width > 2 ? box_label_room(width) : 0;
    char *label = room > 0 ? label_of(painter, item, room) : NULL;
    if (item->kind == TIMELINE_GAP || item->kind == TIMELINE_SAMPLE) {
        const char *hatching = hatching_of(painter->board, item, cells);
        draw_repeated(&pen, style, hatching, 1);
        if (label != NULL &&
            ((int)text_width(label) <= room || (item->is_wait && room >= LEAST_WAIT_LABEL)))
            draw_text(&pen, style, label);
        draw_repeated(&pen, style, hatching, width);
    } else if (item->kind == TIMELINE_COLLECTION && room == 0) {
        draw_repeated(&pen, style, "g", width);
    } else {
        box_draw(pen, style, label != NULL ? label : "");
    }
    free(label);
}

/* Of two that share a cell: the later kind, then one that reaches the next cell, then the longer.
 */
static bool outranks(const struct board *board, const struct timeline_item *item,
                     const struct timeline_item *other, int column)
{
    if (other == NULL || item->kind != other->kind)
        return other == NULL || item->kind > other->kind;
    const bool reaches = board_column(board, item->end) > column;
    if (reaches != (board_column(board, other->end) > column))
        return reaches;
    return item->end - item->ts > other->end - other->ts;
}

static bool lies_in(const struct timeline_item *item, const struct timeline_item *outer)
{
    return outer != NULL && outer->ts <= item->ts && item->end <= outer->end;
}

/* A span does not get the column in which it ends, so a narrow child there moves in under it. */
static struct cells cells_of(const struct painter *painter, const struct timeline_item *item)
{
    const struct cells cells = board_cells(painter->board, item);
    const struct timeline_item *const *above = painter->above + cells.first;
    if (painter->has_parents_above && cells.first > 0 &&
        board_column(painter->board, item->end) == cells.first && !lies_in(item, above[0]) &&
        (lies_in(item, above[-1]) || (above[0] == NULL && above[-1] != NULL)))
        return (struct cells){cells.first - 1, cells.first};
    return cells;
}

/* Those that are too narrow to have been read, or that lost their cell to another. */
static void draw_trail(struct painter *painter, int row)
{
    const struct board *board = painter->board;
    for (size_t i = 0; i < board->trail.count; i++) {
        const struct timeline_span *span = &board->trail.items[i];
        const struct timeline_item item = timeline_span_item(span);
        if (span->track == painter->lane->track && item.row == row &&
            item.end - item.ts < board->window.step * 2 && item.end >= board->window.ts &&
            item.ts < timeline_window_end(board->window))
            draw_item(painter, &item, cells_of(painter, &item), STYLE_BOX_MATCH);
    }
}

/* Whether the lane lived through the whole column, and nothing is known of that. */
static bool is_unknown(const struct painter *painter, int column)
{
    const struct timeline_window window = painter->board->window;
    const int64_t start = window.ts + window.step * column;
    const struct time_range life = {MAX(start, painter->lane->ts),
                                    MIN(start + window.step, painter->lane->end)};
    return painter->lane->unknown.count > 0 && life.start < life.end &&
           stretches_overlap(&painter->lane->unknown, life) == life.end - life.start;
}

/* From its first known column on, so that its label is not under the hatching. */
static struct cells known_cells(const struct painter *painter, const struct timeline_item *item)
{
    struct cells cells = cells_of(painter, item);
    while (cells.first + 1 < cells.end && is_unknown(painter, cells.first))
        cells.first++;
    return cells;
}

static void draw_unknown(const struct painter *painter, bool with_words)
{
    const struct board *board = painter->board;
    for (struct cells run = {0}; run.first < board->window.columns; run.first = run.end + 1) {
        for (run.end = run.first; run.end < board->window.columns && is_unknown(painter, run.end);)
            run.end++;
        draw_not_known(
            (struct pen){painter->line, board->gutter + run.first, board->gutter + run.end},
            with_words);
    }
}

static void draw_row(struct painter *painter, const struct timeline_item *items, size_t count,
                     int row)
{
    const struct board *board = painter->board;
    const int columns = board->window.columns;
    for (int column = 0; column < columns; column++) {
        painter->above[column] = painter->cells[column];
        painter->cells[column] = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const struct cells cells = cells_of(painter, &items[i]);
        for (int column = cells.first; column < cells.end; column++)
            if (outranks(board, &items[i], painter->cells[column], column) &&
                !is_unknown(painter, column))
                painter->cells[column] = &items[i];
    }
    for (struct cells run = {0}; run.first < columns; run.first = run.end) {
        const struct timeline_item *item = painter->cells[run.first];
        while (run.end < columns && painter->cells[run.end] == item)
            run.end++;
        if (item != NULL)
            draw_item(painter, item, run, style_of(painter, item));
    }
    draw_trail(painter, row);
    const struct timeline_item *selected = &board->place->item;
    if (painter->lane == board_lane(board) && board->place->has_item && selected->row == row &&
        selected->end >= board->window.ts && selected->ts < timeline_window_end(board->window))
        draw_item(painter, selected, known_cells(painter, selected), STYLE_BOX_SELECTED);
}

/* Under the first row, so that an idle thread can be told from one that is gone. */
static void draw_life(const struct painter *painter)
{
    const struct board *board = painter->board;
    struct pen pen = {painter->line, board->gutter + MAX(board_column(board, painter->lane->ts), 0),
                      board->gutter + board_column(board, painter->lane->end)};
    draw_repeated(&pen, STYLE_DIM, board_idle_glyph(), pen_room(&pen));
}

static void draw_labels(const struct board *board, size_t index, int first_line, int last_line)
{
    const struct lane_slot *slot = &board->slots.items[index];
    const struct timeline_lane *lanes = board->timeline.lanes.items;
    const struct timeline_lane *lane = &lanes[slot->lane];
    const bool begins_group = index == 0 || lanes[slot[-1].lane].group != lane->group ||
                              (first_line == board->area.top && last_line > first_line);
    const enum style style = index == board->slot ? STYLE_SELECTED : STYLE_PLAIN;
    struct pen pen = {first_line, 0, board->gutter - 1};
    if (begins_group)
        draw_text(&pen, index == board->slot ? style : STYLE_STRONG, lane->title);
    if (!begins_group || (last_line > first_line && strcmp(lane->name, lane->title) != 0)) {
        pen = (struct pen){first_line + begins_group, 1, board->gutter - 1};
        draw_text(&pen, style, lane->name);
    }
    char hidden[32];
    snprintf(hidden, sizeof hidden, "+%d", lane->height - slot->rows);
    if (lane->height > slot->rows && last_line > pen.line) {
        pen = (struct pen){last_line, 0, board->gutter - 1};
        draw_right_aligned(&pen, STYLE_DIM, hidden, pen_room(&pen));
    }
}

static void draw_lane(struct painter *painter, size_t index)
{
    struct board *board = painter->board;
    const struct lane_slot *slot = &board->slots.items[index];
    const int top_line = board->area.top + slot->line - board->top_line + slot_upper_lines(slot);
    const int first_line = MAX(top_line - slot_upper_lines(slot), board->area.top);
    const int end_line =
        MIN(top_line + slot->rows - slot->top_row, board->area.top + board->area.height);
    if (first_line >= end_line)
        return;
    painter->lane = &board->timeline.lanes.items[slot->lane];
    draw_labels(board, index, first_line, end_line - 1);
    const timeline_item_list *items =
        board_items(board, slot->lane, MAX(end_line - top_line + slot->top_row, 1));
    if (painter->lane->is_level) {
        board_draw_levels(board, painter->lane, items, first_line);
        painter->line = first_line;
        draw_unknown(painter, false);
        return;
    }
    size_t first = 0;
    for (int line = first_line; line < end_line; line++) {
        const int row = slot_row(slot, line - top_line + slot_upper_lines(slot));
        while (first < items->count && items->items[first].row < row)
            first++;
        size_t count = 0;
        while (first + count < items->count && items->items[first + count].row == row)
            count++;
        painter->line = line;
        painter->has_parents_above = line > MAX(first_line, top_line);
        if (line == top_line)
            draw_life(painter);
        draw_row(painter, count > 0 ? &items->items[first] : NULL, count, row);
        draw_unknown(painter, line == top_line);
    }
}

void board_draw(struct board *board, const struct app *app, struct area area)
{
    const int heading =
        MIN(area.height - 1, 2 + (board->timeline.has_clock && LINES >= LEAST_HEIGHT_FOR_CLOCK));
    board->area = (struct area){area.top + heading, area.height - heading};
    board_lay_out(board);
    board_draw_heading(board, app->range, (struct area){area.top, heading});
    if (strcmp(board->styled_for.text, app->search.text) != 0) {
        board->styled_for = app->search;
        map_free(&board->name_styles);
        map_free(&board->detail_styles);
    }
    struct painter painter = {
        .board = board,
        .matcher = matcher_for(&app->search),
        .cells = memory_zeroed((size_t)board->window.columns, sizeof(struct timeline_item *)),
        .above = memory_zeroed((size_t)board->window.columns, sizeof(struct timeline_item *)),
    };
    for (size_t index = 0; index < board->slots.count; index++)
        draw_lane(&painter, index);
    free((void *)painter.cells);
    free((void *)painter.above);
    board_forget_unused(board);
}
