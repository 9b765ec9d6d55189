/* What the keys do in the Timeline. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/timeline/facts.h"
#include "analyzer/query/timeline/trail.h"
#include "tui/terminal/busy.h"
#include "tui/views/timeline/board.h"

enum {
    ACTION_WHOLE = ACTION_OWN,
    ACTION_PAN_LEFT,
    ACTION_PAN_RIGHT,
    ACTION_NEXT_LANE,
    ACTION_PREVIOUS_LANE,
    ACTION_LANE_START,
    ACTION_LANE_END,
    ACTION_MARK,
    ACTION_MARK_WINDOW,
    ACTION_GO_TO_ID,
    ACTION_GO_TO_PASS,
    ACTION_SEARCH_THIS,
    ACTION_FOLLOW,
    ACTION_NEXT_STEP,
    ACTION_PREVIOUS_STEP,
};

/* Of the width: for a span that is asked for, and for one that is jumped to and needs context. */
#define FULL_SHARE 0.95
#define CONTEXT_SHARE 0.5

void board_report_failure(struct app *app, struct board *board)
{
    if (!timeline_reader_check(&board->reader, &app->notice) && busy_was_cancelled())
        error_set(&app->notice, "Cancelled.");
}

bool board_jump_to_span(struct board *board, int64_t id)
{
    const bool found = board_select_span(board, id);
    if (found)
        board_zoom_to_selection(board, CONTEXT_SHARE);
    return found;
}

static void accept_id(struct app *app, struct view *view, const char *text)
{
    char *end = NULL;
    const int64_t id = strtoll(text + (text[0] == '#'), &end, 10);
    if (text[0] != '\0' && (*end != '\0' || !board_jump_to_span(view->data, id)))
        error_set(&app->notice, "No span with a time has the id %s.", text);
    board_report_failure(app, view->data);
}

static bool start_following(struct app *app, struct board *board)
{
    if (!board_find_trail(board, board_span_id(board))) {
        error_set(&app->notice, "No request or flow passes through this span, or one around it.");
        return false;
    }
    const struct marked_range extent = board_trail_extent(board);
    board_zoom_to(board, extent.begin, extent.end, FULL_SHARE);
    if (board->trail.count == LONGEST_TRAIL)
        error_set(&app->notice, "Only %d of its spans are followed.", LONGEST_TRAIL);
    else
        error_set(&app->notice, "] and [ step through the request's spans. Esc ends that.");
    return true;
}

static void follow(struct app *app, struct board *board, int action)
{
    if (action == ACTION_FOLLOW && board_trail_step(board, board_span_id(board)) != 0)
        board_leave_trail(board);
    else if (action == ACTION_FOLLOW)
        start_following(app, board);
    else if ((board->trail.count > 0 || start_following(app, board)) &&
             !board_move_on_trail(board, action == ACTION_NEXT_STEP))
        error_set(&app->notice, "The request has no %s span.",
                  action == ACTION_NEXT_STEP ? "later" : "earlier");
}

static void find_match(struct app *app, struct board *board, bool forward)
{
    const struct matcher matcher = matcher_for(&app->search);
    int64_t from = board_span_id(board);
    if (from == 0)
        from =
            timeline_seek(&board->reader, board_lane(board)->track, board->place->focus, 0, NULL);
    if (app->search.text[0] == '\0')
        error_set(&app->notice, "/ starts a search.");
    else if (!board_select_span(board, board_find(board, matcher, from, forward)))
        error_set(&app->notice, "No span matches.");
}

static void mark_range(struct app *app, struct board *board, int64_t begin, int64_t end)
{
    board->place->anchor.marked = false;
    if (end == begin)
        error_set(&app->notice, "That range has no length.");
    else if (timeline_reader_check(&board->reader, &app->notice) &&
             app_mark_range(app, (struct marked_range){true, begin, end}) &&
             app->notice.message[0] == '\0')
        error_set(&app->notice, "The other views now show only this range. Esc ends that.");
}

static void mark_selection(struct app *app, struct board *board)
{
    struct timeline_place *place = board->place;
    if (!place->has_item)
        error_set(&app->notice, "Nothing is selected. V marks the time in sight.");
    else if (!place->anchor.marked)
        place->anchor = (struct marked_range){true, place->item.ts, place->item.end};
    else
        mark_range(app, board, MIN(place->anchor.begin, place->item.ts),
                   MAX(place->anchor.end, place->item.end));
}

static bool move_selection(struct app *app, struct board *board, int action)
{
    if (action == ACTION_DOWN)
        board_move_down(board);
    else if (action == ACTION_UP)
        board_move_up(board);
    else if (action <= ACTION_LAST)
        board_move_lanes(board, keymap_distance(action, board->area.height));
    else if (action == ACTION_NEXT_LANE || action == ACTION_PREVIOUS_LANE)
        board_move_lanes(board, action == ACTION_NEXT_LANE ? 1 : -1);
    else if (action == ACTION_IN || action == ACTION_OUT)
        board_move_along(board, action == ACTION_IN);
    else if (action == ACTION_LANE_START || action == ACTION_LANE_END)
        board_move_to_edge(board, action == ACTION_LANE_END);
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        find_match(app, board, action == ACTION_NEXT_MATCH);
    else
        return false;
    return true;
}

static bool zoom(const struct app *app, struct board *board, int action)
{
    const int pointer = app->mouse.column - board->gutter;
    const int quarter = MAX(board->window.columns / 4, 1);
    if (action == ACTION_UNFOLD || action == ACTION_FOLD)
        board_zoom(board, action == ACTION_UNFOLD, -1);
    else if ((action == ACTION_WHEEL_UP || action == ACTION_WHEEL_DOWN) && pointer >= 0)
        board_zoom(board, action == ACTION_WHEEL_UP, MIN(pointer, board->window.columns - 1));
    else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
        board_pan(board, action == ACTION_PAN_RIGHT ? quarter : -quarter);
    else if (action == ACTION_OPEN)
        board_zoom_to_selection(board, FULL_SHARE);
    else if (action == ACTION_WHOLE)
        board_zoom_to_whole(board);
    else
        return false;
    return true;
}

bool board_act(struct app *app, struct board *board, int action)
{
    struct timeline_place *place = board->place;
    switch (action) {
    case ACTION_CLICK:
        if (board_click(board, app->mouse.line,
                        MIN(app->mouse.column, board->gutter + board->window.columns - 1)))
            board_zoom_to_selection(board, FULL_SHARE);
        return true;
    case ACTION_BACK:
        if (!place->anchor.marked && board->trail.count > 0) {
            board_leave_trail(board);
            return true;
        }
        if (!place->anchor.marked)
            return !selection_is_set(&app->selection) && board_zoom_back(board);
        place->anchor.marked = false;
        return true;
    case ACTION_UNFOLD_ALL:
        place->height = place->height == LANES_FOLDED ? LANES_FITTED : LANES_FULL;
        return true;
    case ACTION_FOLD_ALL:
        place->height = place->height == LANES_FULL ? LANES_FITTED : LANES_FOLDED;
        if (place->height == LANES_FOLDED && place->item.row != board_lane(board)->top_row)
            board_select_lane(board, board->lane);
        return true;
    case ACTION_MARK:
        mark_selection(app, board);
        return true;
    case ACTION_MARK_WINDOW:
        mark_range(app, board, board->window.ts, timeline_window_end(board->window));
        return true;
    case ACTION_GO_TO_ID:
        app_ask(app, (struct question){.label = "Go to the span with id: ", .accept = accept_id});
        return true;
    case ACTION_GO_TO_PASS:
        if (!board_select_span(board, timeline_facts(&board->reader, board_span_id(board)).pass_id))
            error_set(&app->notice, "This is not a task that a recorded pass made.");
        return true;
    case ACTION_FOLLOW:
    case ACTION_NEXT_STEP:
    case ACTION_PREVIOUS_STEP:
        follow(app, board, action);
        return true;
    case ACTION_SEARCH_THIS:
        if (board_span_id(board) != 0)
            snprintf(app->search.text, sizeof app->search.text, "%s",
                     timeline_name(&board->reader, place->item.name));
        return true;
    default:
        return move_selection(app, board, action) || zoom(app, board, action);
    }
}

const struct binding board_keys[] = {
    {ACTION_DOWN, .help = "a child, then the next lane"},
    {ACTION_UP,
     .help = "the parent, the lane's marks, its samples and waits, then the previous lane"},
    {ACTION_OUT, .help = "earlier in the row"},
    {ACTION_IN, .help = "later in the row"},
    {ACTION_NEXT_LANE, {'J'}, .help = "next lane"},
    {ACTION_PREVIOUS_LANE, {'K'}, .help = "previous lane"},
    {ACTION_PAGE_DOWN, .help = "a page of lanes down"},
    {ACTION_PAGE_UP, .help = "a page of lanes up"},
    {ACTION_FIRST, .help = "first lane"},
    {ACTION_LAST, .help = "last lane"},
    {ACTION_LANE_START, {'^'}, .help = "the lane's first span"},
    {ACTION_LANE_END, {'$'}, .help = "its last, or the one that it died in"},
    {ACTION_UNFOLD, .help = "zoom in, as the wheel does", .label = "in"},
    {ACTION_FOLD, .help = "zoom out", .label = "out"},
    {ACTION_OPEN, .help = "zoom to the selection; Esc goes back", .label = "fit"},
    {ACTION_WHOLE, {'a'}, .help = "zoom out to all"},
    {ACTION_PAN_LEFT, {'H', '<', FUNCTION_KEY(KEY_SLEFT)}, .help = "pan left"},
    {ACTION_PAN_RIGHT, {'L', '>', FUNCTION_KEY(KEY_SRIGHT)}, .help = "pan right"},
    {ACTION_UNFOLD_ALL, .help = "taller lanes: from one line, to fitted, to every row"},
    {ACTION_FOLD_ALL, .help = "lower lanes"},
    {ACTION_MARK,
     {'v'},
     .help = "mark a range for the other views: move, then v",
     .label = "range"},
    {ACTION_MARK_WINDOW, {'V'}, .help = "mark the time in sight"},
    {ACTION_SEARCH, .help = "highlight names, details and arguments, or KEY=VALUE",
     .label = "search"},
    {ACTION_SEARCH_THIS, {'*'}, .help = "search for this span's name"},
    {ACTION_NEXT_MATCH, .help = "next match, in sight or not"},
    {ACTION_PREVIOUS_MATCH, .help = "previous match"},
    {ACTION_FOLLOW, {'r'}, .help = "pick out this span's request on all threads; Esc ends that"},
    {ACTION_NEXT_STEP, {']'}, .help = "the request's next span"},
    {ACTION_PREVIOUS_STEP, {'['}, .help = "its previous span"},
    {ACTION_GO_TO_ID, {'#'}, .help = "go to a span by its id"},
    {ACTION_GO_TO_PASS, {'p'}, .help = "go from a task to the pass that made it"},
    {0},
};

/* The key bar has no room for a key that would lead nowhere. */
struct binding *board_keys_for_requests(void)
{
    struct binding *keys =
        memcpy(memory_zeroed(1, sizeof board_keys), board_keys, sizeof board_keys);
    for (struct binding *key = keys; key->help != NULL; key++)
        key->label = key->action == ACTION_FOLLOW ? "request" : key->label;
    return keys;
}
