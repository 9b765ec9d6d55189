/* An import's time window. */
#include "analyzer/sink/state.h"

void sink_filter(struct sink *sink, const struct sink_filter *filter, struct sink_period recorded)
{
    sink->filter = *filter;
    sink->recorded = recorded;
    sink->keeps_every_span &= !sink_filter_is_set(filter);
}

static int64_t moment(struct sink_period period, int64_t offset, int64_t unknown)
{
    const int64_t origin = offset < 0 ? period.end : period.start;
    int64_t ts;
    if (origin == SINK_UNKNOWN)
        return unknown;
    if (__builtin_add_overflow(origin, offset, &ts))
        return offset < 0 ? INT64_MIN : INT64_MAX;
    return ts;
}

void sink_input_period(struct sink *sink, struct sink_period period)
{
    struct current_input *input = &sink->input;
    sink_period_extend(&input->period, period);
    input->window.start =
        sink->filter.has_from ? moment(input->period, sink->filter.from, INT64_MIN) : INT64_MIN;
    input->window.end =
        sink->filter.has_to ? moment(input->period, sink->filter.to, INT64_MAX) : INT64_MAX;
}

bool filter_admits(const struct sink *sink, int64_t ts, int64_t dur)
{
    const struct sink_period *window = &sink->input.window;
    return ts == SINK_UNKNOWN ||
           (ts <= window->end && saturating_distance(ts, window->start) <= dur);
}

bool filter_admits_point(struct sink *sink, int64_t ts)
{
    const bool is_admitted = filter_admits(sink, ts, 0);
    sink->input.rows_left_out += !is_admitted;
    return is_admitted;
}
