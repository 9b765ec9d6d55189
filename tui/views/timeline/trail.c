/* Following one request from thread to thread. */
#include <sys/param.h>

#include "analyzer/query/timeline/trail.h"
#include "tui/views/timeline/board.h"

void board_leave_trail(struct board *board)
{
    board->place->trail_from = 0;
    board->trail.count = 0;
    map_free(&board->trail_steps);
    map_free(&board->trail_tracks);
}

bool board_find_trail(struct board *board, int64_t id)
{
    board_leave_trail(board);
    struct timeline_span from;
    if (!timeline_span(&board->reader, id, &from))
        return false;
    timeline_trail(&board->reader, id, &board->trail);
    for (size_t i = 0; i < board->trail.count; i++) {
        map_add(&board->trail_steps, (uint64_t)board->trail.items[i].id, i + 1);
        map_add(&board->trail_tracks, (uint64_t)board->trail.items[i].track, 1);
    }
    board->place->trail_from = board->trail.count > 0 ? id : 0;
    board->place->trail_from_ts = from.ts;
    return board->trail.count > 0;
}

struct marked_range board_trail_extent(const struct board *board)
{
    struct marked_range extent = {true, board->trail.items[0].ts, board->trail.items[0].end};
    for (size_t i = 1; i < board->trail.count; i++)
        extent.end = MAX(extent.end, board->trail.items[i].end);
    return extent;
}

/* From a span that is not on the trail, it goes by time. */
bool board_move_on_trail(struct board *board, bool forward)
{
    const size_t step = board_trail_step(board, board_span_id(board));
    const int64_t ts = board->place->has_item ? board->place->item.ts : board->place->focus;
    size_t before = step;
    while (step == 0 && before < board->trail.count && board->trail.items[before].ts <= ts)
        before++;
    const size_t wanted = forward ? before + 1 : before - (step != 0);
    return wanted > 0 && wanted <= board->trail.count &&
           board_select_span(board, board->trail.items[wanted - 1].id);
}
