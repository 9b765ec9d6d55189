/* Gives the sink's spans to a build's costs. */
#include "analyzer/sink/state.h"

#include "analyzer/sink/build/costs.h"

void sink_keep_build_costs(struct sink *sink, struct build_costs *costs)
{
    sink->build_costs = costs;
    costs->is_filled = true;
}

static enum build_role role_of(struct sink *sink, uint32_t name)
{
    while (sink->build_roles.count < name) {
        const char *text = rollup_name_text(sink->rollup, (uint32_t)sink->build_roles.count + 1);
        ARRAY_PUSH(&sink->build_roles, (uint8_t)build_role_of(text));
    }
    return sink->build_roles.items[name - 1];
}

bool sink_wants_detail(struct sink_track *track, uint32_t name)
{
    struct sink *sink = track->sink;
    return sink->build_costs == NULL ||
           build_costs_want_detail(sink->build_costs, track->id, role_of(sink, name));
}

const struct sink_span *span_begin_in_build(struct sink_track *track, const struct sink_span *span,
                                            struct sink_span *copy)
{
    build_costs_begin(track->sink->build_costs, track->id, role_of(track->sink, span->name),
                      span->detail, span->detail_size);
    /* A pass's detail may name its file. */
    if (span->kind == SPAN_PASS || span->kind == SPAN_TASK)
        return span;
    *copy = *span;
    copy->detail = NULL;
    return copy;
}

void span_end_in_build(struct sink_track *track, const struct span_row *row)
{
    const bool has_bytes = track->sink->input.has_allocations || track->gives_bytes;
    build_costs_end(track->sink->build_costs, track->id, row->ts, row->dur,
                    has_bytes ? row->alloc_bytes : SINK_UNKNOWN);
}
