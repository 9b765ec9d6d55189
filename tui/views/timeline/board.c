#include "tui/views/timeline/board.h"

#include <sys/param.h>

enum {
    FEWEST_FITTED_ROWS = 4,
    NARROWEST_GUTTER = 12,
};

static void set_window(struct board *board)
{
    const struct timeline *timeline = &board->timeline;
    board->gutter = MIN(MAX(board->widest_label + 1, NARROWEST_GUTTER), MAX(COLS / 5, 1));
    const int columns = MAX(COLS - board->gutter, 1);
    const int64_t whole_step = (timeline->end - timeline->ts) / columns + 1;
    struct timeline_window *zoom = &board->place->zoom;
    if (zoom->step == 0 || zoom->step >= whole_step) {
        zoom->step = 0;
        board->window = (struct timeline_window){timeline->ts, whole_step, columns};
        return;
    }
    zoom->ts = MAX(MIN(zoom->ts, timeline->end + 1 - zoom->step * columns), timeline->ts);
    zoom->columns = columns;
    board->window = *zoom;
}

static int lines_of(const struct lane_slot *slot)
{
    return slot_upper_lines(slot) + slot->rows - slot->top_row;
}

/* Gives each lane at most `most_rows` rows, and returns the lines that all take. */
static int stack_slots(struct board *board, int most_rows)
{
    const struct timeline_place *place = board->place;
    int line = 0;
    for (size_t i = 0; i < board->slots.count; i++) {
        struct lane_slot *slot = &board->slots.items[i];
        const struct timeline_lane *lane = &board->timeline.lanes.items[slot->lane];
        /* The selected lane grows to show what lies just under the selection. */
        const int row = i == board->slot && place->has_item ? place->item.row : lane->top_row;
        slot->top_row = row == 0 ? 0 : lane->top_row;
        const int wanted = MAX(slot->top_row + most_rows, row > slot->top_row ? row + 2 : 1);
        slot->rows = MAX(MIN(wanted, lane->height), 1);
        slot->note_lines = lane->has_notes && (most_rows > 1 || row == TIMELINE_NOTE_ROW);
        slot->state_lines = lane->has_samples && (most_rows > 1 || row == TIMELINE_STATE_ROW);
        slot->line = line;
        line = MIN(line + lines_of(slot), INT_MAX / 2);
    }
    return line;
}

static int fit_slots(struct board *board)
{
    if (board->place->height != LANES_FITTED)
        return stack_slots(board, board->place->height == LANES_FULL ? INT_MAX / 2 : 1);
    int low = FEWEST_FITTED_ROWS;
    for (int high = board->area.height; low < high;) {
        const int middle = (low + high + 1) / 2;
        if (stack_slots(board, middle) <= board->area.height)
            low = middle;
        else
            high = middle - 1;
    }
    return stack_slots(board, low);
}

/* The top is remembered as a lane, since lanes come and go with the window. */
static void scroll_to_selection(struct board *board, int lines)
{
    struct timeline_place *place = board->place;
    const struct lane_slot *slots = board->slots.items;
    const int height = board->area.height;
    size_t top = 0;
    while (top + 1 < board->slots.count && slots[top].lane < place->top_lane)
        top++;
    int line = slots[top].line + (slots[top].lane == place->top_lane ? place->top_offset : 0);

    const struct lane_slot *slot = &slots[board->slot];
    const int row = place->has_item ? place->item.row : slot->top_row;
    const int selected = row == TIMELINE_STATE_ROW ? slot->line
                                                   : slot->line + slot_upper_lines(slot) +
                                                         (row < 0 ? row : row - slot->top_row);
    if (lines_of(slot) <= height)
        line = MIN(MAX(line, slot->line + lines_of(slot) - height), slot->line);
    else
        line = MIN(MAX(line, selected + 2 - height), MAX(selected - (height > 2), slot->line));
    board->top_line = MAX(MIN(line, lines - height), 0);

    for (top = 0; top + 1 < board->slots.count && slots[top + 1].line <= board->top_line;)
        top++;
    place->top_lane = slots[top].lane;
    place->top_offset = board->top_line - slots[top].line;
}

void board_lay_out(struct board *board)
{
    set_window(board);
    board->slots.count = 0;
    for (size_t i = 0; i < board->timeline.lanes.count; i++) {
        const struct timeline_lane *lane = &board->timeline.lanes.items[i];
        if (i == board->lane)
            board->slot = board->slots.count;
        const bool matters = board->trail.count == 0 || lane->is_level ||
                             map_get(&board->trail_tracks, (uint64_t)lane->track) != 0;
        if (i == board->lane || (matters && lane->end >= board->window.ts &&
                                 lane->ts < timeline_window_end(board->window)))
            ARRAY_PUSH(&board->slots, (struct lane_slot){.lane = i});
    }
    if (board->slots.count > 0)
        scroll_to_selection(board, fit_slots(board));
}

const timeline_item_list *board_items(struct board *board, size_t lane, int rows)
{
    size_t index = 0;
    while (index < board->readings.count && board->readings.items[index].lane != lane)
        index++;
    if (index == board->readings.count)
        ARRAY_PUSH(&board->readings, (struct lane_reading){.lane = lane});
    struct lane_reading *reading = &board->readings.items[index];
    const struct timeline_window window = board->window;
    if (reading->rows < rows || reading->window.ts != window.ts ||
        reading->window.step != window.step || reading->window.columns != window.columns) {
        timeline_read(&board->reader, &board->timeline.lanes.items[lane], window, rows,
                      &reading->items);
        reading->window = window;
        reading->rows = board->reader.sql.failure == NULL ? rows : -1;
    }
    reading->is_in_use = true;
    return &reading->items;
}

void board_forget_unused(struct board *board)
{
    size_t kept = 0;
    for (size_t i = 0; i < board->readings.count; i++) {
        struct lane_reading *reading = &board->readings.items[i];
        if (reading->is_in_use) {
            reading->is_in_use = false;
            board->readings.items[kept++] = *reading;
        } else {
            ARRAY_FREE(&reading->items);
        }
    }
    board->readings.count = kept;
}

int board_column(const struct board *board, int64_t ts)
{
    const struct timeline_window window = board->window;
    return ts < window.ts ? -1 : (int)MIN((ts - window.ts) / window.step, window.columns);
}

struct cells board_cells(const struct board *board, const struct timeline_item *item)
{
    const int first = MIN(MAX(board_column(board, item->ts), 0), board->window.columns - 1);
    return (struct cells){first, MAX(board_column(board, item->end), first + 1)};
}
