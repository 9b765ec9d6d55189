#include "format/read/windows.h"

#include <inttypes.h>
#include <sys/param.h>

#define UNSEEN INT64_MAX

/* Until it is settled, `start` is the first event's time. Without a fact, `heap_time` is the latest
 * of the states that the window begins with. */
static void take_times(struct trace_window *window, const struct chunk_header *header)
{
    if (header->type != CHUNK_EVENTS)
        return;
    const int64_t first = (int64_t)(header->first_tick * TICK_NS);
    window->end = MAX(window->end, (int64_t)(header->last_tick * TICK_NS));
    if (header->event_count == 0 && window->start == UNSEEN)
        window->heap_time = MAX(window->heap_time, first);
    /* What a ring holds beside its words takes one position, at its thread's last event. */
    if (header->ring_end - header->ring_begin > 1)
        window->start = MIN(window->start, first);
}

/* How many chunks there are up to the last that tells of removed files. */
static size_t chunks_before_renewal(const chunk_list *chunks)
{
    size_t count = chunks->count;
    while (count > 0 && (chunks->items[count - 1].header.type != CHUNK_FACTS ||
                         chunks->items[count - 1].header.lane != RENEWAL_MARK))
        count--;
    return count;
}

bool windows_find(window_list *windows, struct catalog *catalog, bool is_flight_recorder)
{
    const size_t before_renewal = chunks_before_renewal(&catalog->chunks);
    uint64_t expected = 0;
    for (size_t i = 0; i < catalog->chunks.count; i++) {
        struct chunk_place *chunk = &catalog->chunks.items[i];
        const uint64_t missing = chunk_number(chunk) - expected;
        /* A flight recorder that is read while it runs may reuse a file between two of our reads.
         */
        const bool rotated = missing > 0 && (is_flight_recorder || chunk_is_preamble(chunk)) &&
                             windows->count < UINT16_MAX &&
                             (i == 0 || chunk->begins_copy || catalog->ring_is_alive);
        const bool removed = missing > 0 && i < before_renewal && windows->count < UINT16_MAX;
        if (removed)
            problems_add(&catalog->problems, PROBLEM_ROTATED, missing,
                         "older events are gone: their files were removed while it ran");
        else if (rotated)
            problems_add(&catalog->problems, PROBLEM_ROTATED, missing, "%s",
                         chunk_is_preamble(chunk)
                             ? "a snapshot holds only the time around its trigger (see before=)"
                             : "older events were rotated away, to keep within PASSTRACE_MAX_SIZE");
        else if (missing > 0)
            problems_add(&catalog->problems, PROBLEM_MISSING_CHUNKS, missing,
                         "chunks are missing, from number %" PRIu64 " to %" PRIu64, expected,
                         chunk_number(chunk) - 1);
        const struct trace_window next = {
            .start = UNSEEN, .end = -1, .heap_time = -1, .follows_loss = rotated || removed};
        if ((i == 0 || next.follows_loss) && !LIST_ADD(*windows, next))
            return false;
        chunk->window = (uint16_t)(windows->count - 1);
        take_times(&windows->items[chunk->window], &chunk->header);
        expected = chunk_number(chunk) + (chunk->added_at == 0);
    }
    return true;
}

void windows_settle(window_list *windows, const struct trace_process *process)
{
    int64_t earliest = MAX(process->start_time, 0);
    for (size_t i = 0; i < windows->count; i++) {
        struct trace_window *window = &windows->items[i];
        window->end = MAX(i + 1 < windows->count ? window->end : process->last_time, earliest);
        if (!window->follows_loss)
            window->start = window->heap_time = earliest;
        if (window->heap_time >= 0)
            window->start = MIN(window->start, window->heap_time);
        window->start = MAX(MIN(window->start, window->end), earliest);
        window->heap_time = MAX(window->heap_time, window->start);
        earliest = window->end;
    }
}
