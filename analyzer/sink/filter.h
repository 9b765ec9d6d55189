#ifndef ANALYZER_SINK_FILTER_H
#define ANALYZER_SINK_FILTER_H

#include <stdbool.h>
#include <stdint.h>

/* Which spans, marks, levels and samples get a row; the roll-ups count them all. A span is also
 * kept if it is unfinished, a pass or a task, or another row refers to it. Zeroed, it keeps all. */
struct sink_filter {
    int64_t min_dur;
    int64_t from; /* after the start or, if negative, before the end */
    int64_t to;
    bool has_from;
    bool has_to;
};

static inline bool sink_filter_is_set(const struct sink_filter *filter)
{
    return filter->min_dur > 0 || filter->has_from || filter->has_to;
}

#endif
