/* What the files of the Timeline view share: where the user is, and the lanes as laid out. */
#ifndef TUI_VIEWS_TIMELINE_BOARD_H
#define TUI_VIEWS_TIMELINE_BOARD_H

#include "analyzer/base/map.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/timeline/timeline.h"
#include "tui/app.h"

enum {
    REMEMBERED_ZOOMS = 32
};

enum lane_height {
    LANES_FITTED,
    LANES_FULL,
    LANES_FOLDED,
};

/* Outlives a load. */
struct timeline_place {
    struct timeline_window zoom; /* its step is 0 for the whole recording */
    struct timeline_window earlier_zooms[REMEMBERED_ZOOMS];
    size_t earlier_zoom_count;
    enum lane_height height;

    int64_t track; /* of the selected lane */
    bool has_item;
    struct timeline_item item;
    int64_t focus; /* the moment that moves between rows stay near */

    size_t top_lane; /* the first on the screen */
    int top_offset;  /* its lines that are scrolled away */

    struct marked_range anchor; /* where a range that is being marked began */

    int64_t trail_from, trail_from_ts; /* the span whose request is followed; 0 for none */
};

struct lane_slot {
    size_t lane;
    int line;                    /* among those of all lanes */
    int state_lines, note_lines; /* each 0 or 1, above its spans */
    int top_row, rows;           /* the first of those that are shown, and the one after the last */
};

static inline int slot_upper_lines(const struct lane_slot *slot)
{
    return slot->state_lines + slot->note_lines;
}

/* The row in one of its lines, which count from 0. */
static inline int slot_row(const struct lane_slot *slot, int line)
{
    if (line < slot_upper_lines(slot))
        return line < slot->state_lines ? TIMELINE_STATE_ROW : TIMELINE_NOTE_ROW;
    return line - slot_upper_lines(slot) + slot->top_row;
}

struct lane_reading {
    size_t lane;
    struct timeline_window window;
    int rows;
    bool is_in_use;
    timeline_item_list items;
};

struct board {
    struct timeline_place *place;
    struct timeline_reader reader;
    struct timeline timeline;
    size_t lane; /* the selected one */
    int widest_label;
    struct binding *keys; /* if not the usual */

    struct area area; /* of the lanes */
    int gutter;       /* the columns of their labels */
    struct timeline_window window;
    ARRAY(struct lane_slot) slots; /* the lanes that live in the window, and the selected one */
    size_t slot;                   /* the selected one */
    int top_line;

    timeline_span_list trail; /* of the request that is followed */
    struct map trail_steps;   /* by span: its place there, from 1 */
    struct map trail_tracks;  /* a set */

    ARRAY(struct lane_reading) readings;
    struct map name_styles, detail_styles; /* plus one; they hold for `styled_for` */
    struct pattern styled_for;
    char *selected_name, *selected_detail, *selected_function; /* as last told to the app */
};

static inline const struct timeline_lane *board_lane(const struct board *board)
{
    return &board->timeline.lanes.items[board->lane];
}

/* 0 unless a span is selected. */
static inline int64_t board_span_id(const struct board *board)
{
    const struct timeline_place *place = board->place;
    return place->has_item && place->item.kind == TIMELINE_SPAN ? place->item.id : 0;
}

/* From 1; 0 if the span is not on the trail. */
static inline size_t board_trail_step(const struct board *board, int64_t id)
{
    return (size_t)map_get(&board->trail_steps, (uint64_t)id);
}

/* board.c */

/* Sets the window, the slots and the scrolling from the place. */
void board_lay_out(struct board *board);

/* At least `rows` rows, read unless they were. Valid until the next call. */
const timeline_item_list *board_items(struct board *board, size_t lane, int rows);

/* Drops the readings that were not asked for since the last call. */
void board_forget_unused(struct board *board);

/* Counted from the window's first; -1 or its width for all outside it. */
int board_column(const struct board *board, int64_t ts);

/* The columns from `first` up to `end` that an item covers: at least one. */
struct cells {
    int first, end;
};
struct cells board_cells(const struct board *board, const struct timeline_item *item);

/* moves.c */

void board_select_lane(struct board *board, size_t lane);
void board_move_lanes(struct board *board, int lines);
void board_move_down(struct board *board);
void board_move_up(struct board *board);
void board_move_along(struct board *board, bool forward);
void board_move_to_edge(struct board *board, bool end);

/* Selects a span and brings it into sight; false if there is none with a time. */
bool board_select_span(struct board *board, int64_t id);

/* Returns whether the item there was selected already. */
bool board_click(struct board *board, int line, int column);

/* By a factor of two, about a column, or about the selection if that is negative. */
void board_zoom(struct board *board, bool in, int column);
void board_pan(struct board *board, int columns);

/* The time or the selection gets `share` of the width. All three can be undone. */
void board_zoom_to(struct board *board, int64_t ts, int64_t end, double share);
void board_zoom_to_selection(struct board *board, double share);
void board_zoom_to_whole(struct board *board);
bool board_zoom_back(struct board *board);

/* trail.c */

/* Follows the request of a span. False, and nothing is followed, if it has none. */
bool board_find_trail(struct board *board, int64_t id);
void board_leave_trail(struct board *board);

/* These two need a trail. */
struct marked_range board_trail_extent(const struct board *board);
bool board_move_on_trail(struct board *board, bool forward);

/* search.c */

/* As timeline_find(). */
int64_t board_find(struct board *board, struct matcher matcher, int64_t from_id, bool forward);
bool board_argument_matches(struct board *board, struct matcher matcher, int64_t id);

/* actions.c */

extern const struct binding board_keys[];
struct binding *board_keys_for_requests(void); /* to be freed */
bool board_act(struct app *app, struct board *board, int action);

/* Selects a span and zooms to it, with some context. */
bool board_jump_to_span(struct board *board, int64_t id);

/* Ends every use of the board: a failed look-up becomes the notice. */
void board_report_failure(struct app *app, struct board *board);

/* draw.c */
void board_draw(struct board *board, const struct app *app, struct area area);

/* Where a lane lives, and shows nothing else. */
static inline const char *board_idle_glyph(void)
{
    return text_is_utf8() ? "·" : ".";
}

/* levels.c */
void board_draw_levels(const struct board *board, const struct timeline_lane *lane,
                       const timeline_item_list *items, int line);

/* clock.c. Both do nothing if the selected lane's process has no clock. */
void board_draw_clock(struct board *board, int line);
void board_print_clock(FILE *out, struct board *board, int64_t ts, const char *after);

/* ruler.c */

/* In up to three lines: where the window lies in the recording, the time of day, and the ruler. */
void board_draw_heading(struct board *board, struct marked_range range, struct area area);

/* Ticks at round times since `origin`; the window's first column is the screen's `left`. */
void timeline_draw_ruler(int line, int left, struct timeline_window window, int64_t origin);

/* A time with the digits that tell moments `precision` apart: "1.2045 s". */
struct readable timeline_moment(int64_t since_origin, int64_t precision);

/* text.c */

/* What an item is called, in any bytes; with `room` positive, a path may lose its folders. */
void board_print_label(FILE *out, struct board *board, const struct timeline_lane *lane,
                       const struct timeline_item *item, int room);
/* The innermost function of a sample, to be freed; NULL if it has no stack. */
char *board_function_of(struct board *board, const struct timeline_item *item);
void board_print_status(FILE *out, struct board *board);
void board_print_details(FILE *out, struct board *board);

#endif
