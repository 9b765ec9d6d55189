/* Moving the selection and the window. Each keeps the other in sight. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/query/timeline/levels.h"
#include "tui/views/timeline/board.h"

static int64_t clamped(int64_t value, int64_t low, int64_t high)
{
    return MAX(MIN(value, high), low);
}

static bool is_in_sight(const struct board *board, const struct timeline_item *item)
{
    return item->ts < timeline_window_end(board->window) &&
           (item->end > board->window.ts || item->ts >= board->window.ts);
}

static int64_t last_moment(const struct timeline_item *item)
{
    return MAX(item->end - 1, item->ts);
}

static void set_item(struct board *board, const struct timeline_item *item)
{
    board->place->has_item = item != NULL;
    if (item != NULL)
        board->place->item = *item;
}

static void set_lane(struct board *board, size_t lane)
{
    board->lane = lane;
    board->place->track = board_lane(board)->track;
}

/* Selects the item of the lane's row that is nearest to the focus, among those in `within`. */
static bool select_nearest(struct board *board, int row, const struct timeline_item *within)
{
    const timeline_item_list *items = board_items(board, board->lane, MAX(row + 1, 1));
    const int64_t focus = board->place->focus;
    const struct timeline_item *best = NULL;
    int64_t best_distance = INT64_MAX;
    for (size_t i = 0; i < items->count; i++) {
        const struct timeline_item *item = &items->items[i];
        const int64_t distance = llabs(clamped(focus, item->ts, last_moment(item)) - focus);
        if (item->row == row && distance <= best_distance &&
            (within == NULL || (item->id > within->id && item->ts <= last_moment(within)))) {
            best = item;
            best_distance = distance;
        }
    }
    if (best != NULL)
        set_item(board, best);
    return best != NULL;
}

static void set_zoom(struct board *board, int64_t step, int64_t ts, int column)
{
    step = clamped(step, 1, (board->timeline.end - board->timeline.ts) / board->window.columns + 1);
    board->place->zoom = (struct timeline_window){.ts = ts - step * column, .step = step};
    board_lay_out(board);
}

/* Selects an item, panning to it if need be, and focuses on the middle of what shows of it. */
static void go_to(struct board *board, struct timeline_item item)
{
    set_item(board, &item);
    const struct timeline_window before = board->window;
    const int margin = before.columns / 4;
    if (item.ts >= timeline_window_end(before))
        set_zoom(board, before.step, item.ts, margin);
    else if (!is_in_sight(board, &item))
        set_zoom(board, before.step, item.end, before.columns - 1 - margin);
    const int64_t from = MAX(item.ts, board->window.ts);
    board->place->focus = from + (MIN(item.end, timeline_window_end(board->window)) - from) / 2;
}

/* After the window has moved. */
static void keep_selection_in_sight(struct board *board)
{
    struct timeline_place *place = board->place;
    place->focus = clamped(place->focus, board->window.ts, timeline_window_end(board->window) - 1);
    if (place->has_item && is_in_sight(board, &place->item))
        return;
    const int top_row = board_lane(board)->top_row;
    int row = place->has_item ? place->item.row : top_row;
    if (select_nearest(board, row, NULL))
        return;
    place->has_item = false;
    for (row = MAX(row - 1, top_row); row >= top_row && !select_nearest(board, row, NULL);)
        row--;
}

void board_select_lane(struct board *board, size_t lane)
{
    set_lane(board, lane);
    board->place->has_item = false;
    keep_selection_in_sight(board);
    /* A thread without spans of its own has nothing to tell but its stacks. */
    if (board_lane(board)->height <= 1 && board->place->height != LANES_FOLDED)
        select_nearest(board, TIMELINE_STATE_ROW, NULL);
}

void board_move_lanes(struct board *board, int lines)
{
    const struct lane_slot *slots = board->slots.items;
    const int from = slots[board->slot].line;
    size_t to = board->slot;
    while (lines > 0 && to + 1 < board->slots.count && slots[to].line - from < lines)
        to++;
    while (lines < 0 && to > 0 && slots[to].line - from > lines)
        to--;
    if (to != board->slot)
        board_select_lane(board, slots[to].lane);
}

void board_move_down(struct board *board)
{
    const struct timeline_item item = board->place->item;
    struct timeline_span span;
    if (board->place->has_item && item.row == TIMELINE_STATE_ROW &&
        select_nearest(board, TIMELINE_NOTE_ROW, NULL))
        return;
    if (board->place->has_item && item.row < 0 &&
        select_nearest(board, board_lane(board)->top_row, NULL))
        return;
    if (board->place->has_item && item.kind == TIMELINE_SPAN &&
        board->place->height != LANES_FOLDED) {
        if (select_nearest(board, item.row + 1, &item))
            return;
        /* The children of a narrow span may be missing from the picture. */
        if (item.end - item.ts < 2 * board->window.step &&
            timeline_span(&board->reader, item.id, &span) &&
            board_select_span(board, span.last_child_id))
            return;
    }
    board_move_lanes(board, 1);
}

void board_move_up(struct board *board)
{
    const struct timeline_item item = board->place->item;
    const bool has_item = board->place->has_item;
    struct timeline_span span;
    if (has_item && item.row > board_lane(board)->top_row &&
        timeline_span(&board->reader, item.id, &span) &&
        timeline_span(&board->reader, span.parent_id, &span)) {
        board->place->item = timeline_span_item(&span);
        return;
    }
    for (int row = has_item ? MIN(item.row, 0) - 1 : TIMELINE_NOTE_ROW;
         row >= TIMELINE_STATE_ROW && board->place->height != LANES_FOLDED; row--)
        if (select_nearest(board, row, NULL))
            return;
    board_move_lanes(board, -1);
}

/* To the next item that can be told apart in the picture or, past its edge, to the very next. */
void board_move_along(struct board *board, bool forward)
{
    struct timeline_item item = board->place->item;
    struct timeline_span span;
    if (!board->place->has_item) {
        const struct timeline_lane *lane = board_lane(board);
        const int64_t id =
            forward ? timeline_first_from(&board->reader, lane->track, board->place->focus, 0)
                    : timeline_seek(&board->reader, lane->track, board->place->focus, 0, NULL);
        if (!timeline_span(&board->reader, id, &span))
            return;
        while (span.depth > lane->top_row && timeline_span(&board->reader, span.parent_id, &span))
            continue;
        go_to(board, timeline_span_item(&span));
        return;
    }
    const timeline_item_list *items = board_items(board, board->lane, MAX(item.row + 1, 1));
    const int column = board_column(board, item.ts);
    for (size_t i = 0; i < items->count; i++) {
        const struct timeline_item *other = &items->items[forward ? i : items->count - 1 - i];
        const int distance = (board_column(board, other->ts) - column) * (forward ? 1 : -1);
        const bool is_wide = other->end - other->ts >= board->window.step;
        if (other->row == item.row &&
            (distance > 0 || (forward && is_wide && other->ts > item.ts))) {
            go_to(board, *other);
            return;
        }
    }
    if (timeline_step(&board->reader, board_lane(board), &item, forward))
        go_to(board, item);
}

bool board_select_span(struct board *board, int64_t id)
{
    struct timeline_span span;
    if (!timeline_span(&board->reader, id, &span))
        return false;
    for (size_t lane = 0; lane < board->timeline.lanes.count; lane++) {
        if (board->timeline.lanes.items[lane].track == span.track) {
            set_lane(board, lane);
            go_to(board, timeline_span_item(&span));
            return true;
        }
    }
    return false;
}

/* At the end: the innermost span that never ended or, if all did, the last root. */
void board_move_to_edge(struct board *board, bool end)
{
    const struct timeline_lane *lane = board_lane(board);
    struct timeline_item sample;
    if (lane->is_level) {
        if (timeline_level(&board->reader, lane, end ? lane->end : lane->ts, !end, &sample))
            go_to(board, sample);
        return;
    }
    if (board->place->has_item && board->place->item.row == TIMELINE_STATE_ROW &&
        timeline_note(&board->reader, lane, TIMELINE_SAMPLE, end ? TIMELINE_LIMIT : -TIMELINE_LIMIT,
                      !end, &sample)) {
        go_to(board, sample);
        return;
    }
    struct timeline_span span = {
        .parent_id = end ? timeline_seek(&board->reader, lane->track, lane->end, 0, NULL)
                         : timeline_first_from(&board->reader, lane->track, lane->ts, 0)};
    while (timeline_span(&board->reader, span.parent_id, &span) && !span.unfinished &&
           span.depth > lane->top_row)
        continue;
    if (!end && span.depth < lane->top_row)
        timeline_span(&board->reader,
                      timeline_first_from(&board->reader, lane->track, span.ts, span.id + 1),
                      &span);
    if (board_select_span(board, span.id))
        board->place->focus = clamped(end ? span.end : span.ts, board->window.ts,
                                      timeline_window_end(board->window) - 1);
}

bool board_click(struct board *board, int line, int column)
{
    struct timeline_place *place = board->place;
    const struct timeline_place before = *place;
    if (line < board->area.top || line >= board->area.top + board->area.height)
        return false;
    line += board->top_line - board->area.top;
    const struct lane_slot *slot = ARRAY_LAST(&board->slots);
    while (slot->line > line)
        slot--;
    const int row = slot_row(slot, line - slot->line);
    if (row >= slot->rows)
        return false;
    if (column >= board->gutter)
        place->focus = board->window.ts + board->window.step * (column - board->gutter) +
                       board->window.step / 2;
    set_lane(board, slot->lane);
    if (!select_nearest(board, row, NULL))
        board_select_lane(board, slot->lane);
    return before.has_item && place->has_item && before.track == place->track &&
           before.item.kind == place->item.kind && before.item.id == place->item.id;
}

void board_zoom(struct board *board, bool in, int column)
{
    const struct timeline_window window = board->window;
    struct timeline_place *place = board->place;
    int64_t ts = window.ts + window.step * column + window.step / 2;
    if (column < 0) {
        ts = place->has_item ? clamped(place->focus, place->item.ts, last_moment(&place->item))
                             : place->focus;
        column = (int)clamped(board_column(board, ts), 0, window.columns - 1);
    }
    place->focus = ts;
    set_zoom(board, in ? window.step / 2 : window.step * 2 + 1, ts, column);
    keep_selection_in_sight(board);
}

void board_pan(struct board *board, int columns)
{
    const struct timeline_window before = board->window;
    set_zoom(board, before.step, before.ts, -columns);
    board->place->focus += board->window.ts - before.ts;
    keep_selection_in_sight(board);
}

static void remember_zoom(struct timeline_place *place, struct timeline_window zoom)
{
    if (zoom.step == place->zoom.step && (zoom.step == 0 || zoom.ts == place->zoom.ts))
        return;
    if (place->earlier_zoom_count == REMEMBERED_ZOOMS)
        memmove(place->earlier_zooms, place->earlier_zooms + 1,
                --place->earlier_zoom_count * sizeof zoom);
    place->earlier_zooms[place->earlier_zoom_count++] = zoom;
}

void board_zoom_to(struct board *board, int64_t ts, int64_t end, double share)
{
    struct timeline_place *place = board->place;
    const struct timeline_window before = place->zoom;
    const int64_t dur = end - ts;
    const int columns = MAX((int)(board->window.columns * share), 1);
    place->focus = ts + dur / 2;
    /* A moment has no width to fit. */
    set_zoom(board, dur > 0 ? dur / columns + 1 : board->window.step / 8, place->focus,
             board->window.columns / 2);
    remember_zoom(place, before);
    keep_selection_in_sight(board);
}

void board_zoom_to_selection(struct board *board, double share)
{
    const struct timeline_place *place = board->place;
    board_zoom_to(board, place->has_item ? place->item.ts : board_lane(board)->ts,
                  place->has_item ? place->item.end : board_lane(board)->end, share);
}

void board_zoom_to_whole(struct board *board)
{
    const struct timeline_window before = board->place->zoom;
    board->place->zoom.step = 0;
    remember_zoom(board->place, before);
    board_lay_out(board);
    keep_selection_in_sight(board);
}

bool board_zoom_back(struct board *board)
{
    struct timeline_place *place = board->place;
    if (place->zoom.step == 0 && place->earlier_zoom_count == 0)
        return false;
    place->zoom = place->earlier_zoom_count > 0 ? place->earlier_zooms[--place->earlier_zoom_count]
                                                : (struct timeline_window){0};
    board_lay_out(board);
    keep_selection_in_sight(board);
    return true;
}
