/* The Timeline: a lane for each track, with time running to the right. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/query/timeline_facts.h"
#include "analyzer/support/memory.h"
#include "analyzer/text/safe.h"
#include "tui/busy.h"
#include "tui/views/timeline_board.h"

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
};

/* Of the width: for a span that is asked for, and for one that is jumped to and needs context. */
#define FULL_SHARE 0.95
#define CONTEXT_SHARE 0.5

/* Ends every use of the board. */
static void report_failure(struct app *app, struct board *board)
{
    if (!timeline_reader_check(&board->reader, &app->notice) && busy_was_cancelled())
        error_set(&app->notice, "Cancelled.");
}

/* With --follow, the selected span may have grown, or its id may be another's. */
static void find_place(struct board *board)
{
    struct timeline_place *place = board->place;
    struct timeline_span span;
    const bool is_first_time = place->track == 0;
    for (size_t i = 0; i < board->timeline.lanes.count; i++) {
        const struct timeline_lane *lane = &board->timeline.lanes.items[i];
        const size_t width = MAX(text_width(lane->title), text_width(lane->name) + 1);
        board->widest_label = MAX(board->widest_label, (int)MIN(width, 40));
        board->lane = lane->track == place->track ? i : board->lane;
    }
    board->area.height = LINES;
    if (is_first_time)
        place->focus = board->timeline.ts + (board->timeline.end - board->timeline.ts) / 2;
    const bool is_kept = place->has_item && place->item.kind == TIMELINE_SPAN &&
                         timeline_span(&board->reader, place->item.id, &span) &&
                         span.track == board_lane(board)->track && span.ts == place->item.ts;
    place->has_item = is_kept;
    if (is_kept)
        place->item = timeline_span_item(&span);
    board_lay_out(board);
    if (!is_kept)
        board_select_lane(board, board->lane);
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    if (!app_need_spans(app, error))
        return false;
    struct board *board = view->data = memory_zeroed(1, sizeof *board);
    board->place = view->state;
    board->reader.db = app->db;
    timeline_load(&board->reader, &board->timeline);
    if (board->timeline.lanes.count > 0)
        find_place(board);
    else
        view->advice = "This input does not say when things happened. To get a timeline, record "
                       "with\n\n    passtrace record -- COMMAND\n\n"
                       "or have the tool write a Chrome trace, as clang -ftime-trace does.";
    return timeline_reader_check(&board->reader, error);
}

static void release(void *data)
{
    struct board *board = data;
    for (size_t i = 0; i < board->readings.count; i++)
        ARRAY_FREE(&board->readings.items[i].items);
    ARRAY_FREE(&board->readings);
    ARRAY_FREE(&board->slots);
    map_free(&board->name_styles);
    map_free(&board->detail_styles);
    timeline_free(&board->timeline);
    timeline_reader_free(&board->reader);
    free(board->selected_name);
    free(board->selected_detail);
    free(board);
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    board_draw(view->data, app, *rest);
    report_failure(app, view->data);
}

static int64_t selected_span_id(const struct board *board)
{
    const struct timeline_place *place = board->place;
    return place->has_item && place->item.kind == TIMELINE_SPAN ? place->item.id : 0;
}

static bool jump_to_span(struct board *board, int64_t id)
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
    if (text[0] != '\0' && (*end != '\0' || !jump_to_span(view->data, id)))
        error_set(&app->notice, "No span with a time has the id %s.", text);
    report_failure(app, view->data);
}

static bool is_match(const void *matcher, const char *text)
{
    return matcher_finds(*(const struct matcher *)matcher, text);
}

static void find_match(struct app *app, struct board *board, bool forward)
{
    const struct matcher matcher = matcher_for(&app->search);
    int64_t from = selected_span_id(board);
    if (from == 0)
        from =
            timeline_seek(&board->reader, board_lane(board)->track, board->place->focus, 0, NULL);
    if (app->search.text[0] == '\0')
        error_set(&app->notice, "/ starts a search.");
    else if (!board_select_span(board,
                                timeline_find(&board->reader, from, forward, is_match, &matcher)))
        error_set(&app->notice, "No span matches.");
}

static void mark_range(struct app *app, struct board *board, int64_t begin, int64_t end)
{
    board->place->anchor.marked = false;
    if (end == begin)
        error_set(&app->notice, "That range has no length.");
    else if (timeline_reader_check(&board->reader, &app->notice) &&
             app_mark_range(app, (struct marked_range){true, begin, end}))
        error_set(&app->notice, "Passes, Top and Flame now show only this range. Esc ends that.");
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

static bool act_on_board(struct app *app, struct board *board, int action)
{
    struct timeline_place *place = board->place;
    switch (action) {
    case ACTION_CLICK:
        if (board_click(board, app->mouse.line,
                        MIN(app->mouse.column, board->gutter + board->window.columns - 1)))
            board_zoom_to_selection(board, FULL_SHARE);
        return true;
    case ACTION_BACK:
        if (!place->anchor.marked)
            return !app->range.marked && board_zoom_back(board);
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
        if (!board_select_span(board,
                               timeline_facts(&board->reader, selected_span_id(board)).pass_id))
            error_set(&app->notice, "This is not a task that a recorded pass made.");
        return true;
    case ACTION_SEARCH_THIS:
        if (selected_span_id(board) != 0)
            snprintf(app->search.text, sizeof app->search.text, "%s",
                     timeline_name(&board->reader, place->item.name));
        return true;
    default:
        return move_selection(app, board, action) || zoom(app, board, action);
    }
}

static bool act(struct app *app, struct view *view, int action)
{
    if (view->advice != NULL)
        return false;
    board_lay_out(view->data);
    const bool acted = act_on_board(app, view->data, action);
    report_failure(app, view->data);
    return acted;
}

static struct selection selected(const struct app *app, const struct view *view)
{
    (void)app;
    struct board *board = view->data;
    struct timeline_span span = {0};
    struct error error;
    free(board->selected_name);
    free(board->selected_detail);
    const bool found = timeline_span(&board->reader, selected_span_id(board), &span);
    board->selected_name = memory_format("%s", timeline_name(&board->reader, span.name));
    board->selected_detail = memory_format("%s", timeline_detail(&board->reader, span.detail));
    if (!timeline_reader_check(&board->reader, &error) || !found)
        return (struct selection){0};
    return (struct selection){
        .name = board->selected_name,
        .detail = span.detail != 0 ? board->selected_detail : NULL,
        .path_id = span.path_id,
        .span_id = span.id,
    };
}

/* A pass, which is many spans, leads to its slowest. */
static void select_span(struct app *app, struct view *view, const struct selection *selection)
{
    struct board *board = view->data;
    if (view->advice != NULL)
        return;
    board_lay_out(board);
    if (selection->span_id == 0 && selection->name != NULL)
        board_select_span(board, timeline_slowest(&board->reader, selection->name,
                                                  selection->path_id, selection->detail));
    else if (selection->span_id != 0 &&
             (selection->span_id != selected_span_id(board) || app->opened_from != NULL) &&
             !jump_to_span(board, selection->span_id))
        error_set(&app->notice, "No span with a time has that id.");
    report_failure(app, board);
}

static void print_about(const struct view *view, FILE *out, void (*print)(FILE *, struct board *))
{
    struct board *board = view->data;
    struct error error;
    print(out, board);
    if (!timeline_reader_check(&board->reader, &error))
        fprintf(out, " (%s)", error.message);
}

static void status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    print_about(view, out, board_print_status);
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    print_about(view, out, board_print_details);
}

static const struct binding keys[] = {
    {ACTION_DOWN, .help = "a child, then the next lane"},
    {ACTION_UP, .help = "the parent, the lane's marks, then the previous lane"},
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
    {ACTION_SEARCH, .help = "highlight names and details as you type", .label = "search"},
    {ACTION_SEARCH_THIS, {'*'}, .help = "search for this span's name"},
    {ACTION_NEXT_MATCH, .help = "next match, in sight or not"},
    {ACTION_PREVIOUS_MATCH, .help = "previous match"},
    {ACTION_GO_TO_ID, {'#'}, .help = "go to a span by its id"},
    {ACTION_GO_TO_PASS, {'p'}, .help = "go from a task to the pass that made it"},
    {0},
};

const struct view_type timeline_view = {
    .title = "Timeline",
    .state_size = sizeof(struct timeline_place),
    .keys = keys,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .ignores_range = true,
    .draw = draw,
    .act = act,
    .selected = selected,
    .select = select_span,
    .status = status,
    .describe = describe,
};
