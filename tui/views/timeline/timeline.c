/* The Timeline: a lane for each track, with time running to the right. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/query/timeline/facts.h"
#include "analyzer/query/timeline/trail.h"
#include "tui/views/timeline/board.h"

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
    if (timeline_span(&board->reader, place->trail_from, &span) && span.ts == place->trail_from_ts)
        board_find_trail(board, span.id);
    else
        board_leave_trail(board);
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
    board->reader.sql.db = app->db;
    timeline_load(&board->reader, &board->timeline);
    if (timeline_has_trails(&board->reader))
        view->keys = board->keys = board_keys_for_requests();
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
    ARRAY_FREE(&board->trail);
    map_free(&board->trail_steps);
    map_free(&board->trail_tracks);
    map_free(&board->name_styles);
    map_free(&board->detail_styles);
    timeline_free(&board->timeline);
    sequence_free(&board->reader.sql);
    free(board->keys);
    free(board->selected_name);
    free(board->selected_detail);
    free(board->selected_function);
    free(board);
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    board_draw(view->data, app, *rest);
    board_report_failure(app, view->data);
}

static bool act(struct app *app, struct view *view, int action)
{
    if (view->advice != NULL)
        return false;
    board_lay_out(view->data);
    const bool acted = board_act(app, view->data, action);
    board_report_failure(app, view->data);
    return acted;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    struct board *board = view->data;
    struct timeline_span span = {0};
    struct error error;
    free(board->selected_name);
    free(board->selected_detail);
    free(board->selected_function);
    board->selected_function =
        board->place->has_item ? board_function_of(board, &board->place->item) : NULL;
    const bool found = timeline_span(&board->reader, board_span_id(board), &span);
    board->selected_name = memory_format("%s", timeline_name(&board->reader, span.name));
    board->selected_detail = memory_format("%s", timeline_detail(&board->reader, span.detail));
    if (!timeline_reader_check(&board->reader, &error) || !found)
        return (struct subject){.function = board->selected_function};
    return (struct subject){
        .name = board->selected_name,
        .detail = span.detail != 0 ? board->selected_detail : NULL,
        .path_id = span.path_id,
        .span_id = span.id,
    };
}

static bool is_wanted(struct board *board, const struct timeline_span *span,
                      const struct subject *wanted)
{
    if (wanted->detail != NULL)
        return span->detail != 0 &&
               strcmp(timeline_detail(&board->reader, span->detail), wanted->detail) == 0;
    return wanted->path_id <= 0 || wanted->path_id == span->path_id;
}

/* An import's filter may have left out every call with that detail or on that path. */
static int64_t find_slowest(struct app *app, struct board *board, const struct subject *wanted)
{
    const int64_t id =
        timeline_slowest(&board->reader, wanted->name, wanted->path_id, wanted->detail);
    struct timeline_span span;
    if (timeline_span(&board->reader, id, &span) && !is_wanted(board, &span, wanted))
        error_set(&app->notice, "No such call was kept; this is the name's slowest.");
    return id;
}

/* A pass, which is many spans, leads to its slowest. */
static void select_span(struct app *app, struct view *view, const struct subject *subject)
{
    struct board *board = view->data;
    if (view->advice != NULL)
        return;
    board_lay_out(board);
    if (subject->span_id == 0 && subject->name != NULL)
        (app->opened_from != NULL ? board_jump_to_span
                                  : board_select_span)(board, find_slowest(app, board, subject));
    else if (subject->span_id != 0 &&
             (subject->span_id != board_span_id(board) || app->opened_from != NULL) &&
             !board_jump_to_span(board, subject->span_id))
        error_set(&app->notice, "No span with a time has that id.");
    board_report_failure(app, board);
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

static size_t count_steps(const struct view *view)
{
    const struct timeline_place *place = view->state;
    return place->earlier_zoom_count + place->anchor.marked + (place->trail_from != 0);
}

const struct view_type timeline_view = {
    .title = "Timeline",
    .question = "what did each thread do, and when?",
    .state_size = sizeof(struct timeline_place),
    .keys = board_keys,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .shows_all_spans = true,
    .draw = draw,
    .act = act,
    .count_steps = count_steps,
    .selected = selected,
    .select = select_span,
    .status = status,
    .describe = describe,
};
