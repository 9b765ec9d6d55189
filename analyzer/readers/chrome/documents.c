/* A file may hold several traces, as `cat` joins them. Each is read as if it were a file of its
 * own, but they share the sorters and so their bounds on memory. */
#include "analyzer/readers/chrome/trace.h"

#include "analyzer/readers/chrome/samples.h"

bool trace_finish_document(struct trace *trace, const struct read_progress *progress,
                           struct error *error)
{
    trace_sort_samples(trace, progress);
    trace_pair(trace, progress);
    const bool has_samples = sorter_free(trace->sampled, error);
    return sorter_free(trace->halves, error) && has_samples;
}

void trace_begin_document(struct trace *trace, bool is_first)
{
    trace->halves = sorter_create(ORDER_FOR_PAIRING);
    trace->sampled = sorter_create(ORDER_BY_THREAD);
    if (is_first)
        return;
    sorter_end_section(trace->whole);
    sorter_end_section(trace->pairs);
    ARRAY_PUSH(&trace->others, (struct document){trace->profile, trace->facts});
    trace->profile = (struct json_profile){0};
    trace->facts = (struct facts){0};
}

static void exchange(struct trace *trace, struct document *other)
{
    const struct document current = {trace->profile, trace->facts};
    trace->profile = other->profile;
    trace->facts = other->facts;
    *other = current;
}

void trace_rewind(struct trace *trace)
{
    for (size_t index = trace->others.count; index-- > 0;)
        exchange(trace, &trace->others.items[index]);
}

bool trace_next_document(struct trace *trace)
{
    if (trace->others_taken == trace->others.count)
        return false;
    struct document *other = &trace->others.items[trace->others_taken++];
    exchange(trace, other);
    facts_add_flaws(&trace->facts, &other->facts);
    json_profile_free(&other->profile);
    facts_free(&other->facts);
    sorter_next_section(trace->whole);
    sorter_next_section(trace->pairs);
    return true;
}
