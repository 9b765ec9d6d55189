#include "analyzer/readers/join/clocks.h"

#include "analyzer/base/saturate.h"

enum {
    MAX_READING_DELAY_NS = 50000000 /* a larger difference is a step of the wall clock */
};

static int64_t within_range(int64_t time)
{
    return time == INT64_MAX ? time - 1 : time + (time == SINK_UNKNOWN);
}

int64_t clocks_add(int64_t time, int64_t shift)
{
    int64_t sum = 0;
    if (__builtin_add_overflow(time, shift, &sum))
        sum = time > 0 ? INT64_MAX : INT64_MIN;
    return within_range(sum);
}

int64_t clocks_subtract(int64_t time, int64_t other)
{
    return clocks_add(time, -within_range(other));
}

/* The writer reads the wall clock second, and may be held up in between. So of the readings that
 * agree with the last one before `wall_time`, the one with the earliest wall clock is the truest.
 */
static int64_t shift_from_wall(const struct trace_process *process, int64_t wall_time)
{
    const int64_t at_start = clocks_subtract(process->start_time, process->start_wall_time);
    int64_t then = at_start;
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        if (status->wall_time > wall_time)
            break;
        if (status->wall_time > 0)
            then = clocks_subtract(status->time, status->wall_time);
    }
    int64_t best = then;
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        const int64_t shift = clocks_subtract(status->time, status->wall_time);
        if (shift > best && saturating_distance(then, shift) < MAX_READING_DELAY_NS)
            best = shift;
    }
    return best;
}

int64_t clocks_shift(const struct trace_process *process, const struct profile_subject *subject)
{
    if (subject->clock == PROFILE_CLOCK_WALL)
        return shift_from_wall(process, subject->time);
    return subject->clock == PROFILE_CLOCK_LOST ? process->start_time : 0;
}
