#include "analyzer/readers/chrome/flows.h"

struct flow {
    int64_t source;
    bool is_open; /* it has started, and not ended */
};

/* A thread that has flow events at this time. */
struct flow_place {
    uint32_t thread;
    bool can_wait;
    int64_t slice;
    int64_t first_begun; /* now, or FLOW_NO_SLICE */
    int64_t shortest;    /* of those */
};

struct flow_point {
    uint32_t flow;
    uint32_t turn;
    size_t number; /* in the order of threads */
    size_t place;  /* from 1; 0 if `slice` holds */
    int64_t slice;
    uint64_t offset;
    unsigned flags;
};

/* An id may be used again at the very time at which its flow ends. */
static uint32_t turn_of(const struct flow *flow, unsigned flags)
{
    if ((flags & EVENT_FLOW_IN) == 0)
        return flow->is_open ? 3 : 0;
    return (flags & EVENT_FLOW_OUT) != 0 ? 1 : 2;
}

void flows_add_bound(struct flows *flows, const struct event *event, int64_t slice)
{
    const struct slice id = event_text(event, TEXT_ID);
    const uint32_t flow = intern(&flows->ids, id.bytes, id.size) - 1;
    if (flow == flows->by_id.count)
        ARRAY_PUSH(&flows->by_id, (struct flow){FLOW_NO_SLICE, false});
    const struct flow_point point = {.flow = flow,
                                     .turn = turn_of(&flows->by_id.items[flow], event->flags),
                                     .number = flows->points.count,
                                     .slice = slice,
                                     .offset = event->offset,
                                     .flags = event->flags};
    ARRAY_PUSH(&flows->points, point);
    flows->ts = event->ts;
}

static struct flow_place *latest_place(const struct flows *flows)
{
    struct flow_place *place = flows->places.count > 0 ? ARRAY_LAST(&flows->places) : NULL;
    return place != NULL && place->thread == flows->threads->latest - 1 ? place : NULL;
}

void flows_add(struct flows *flows, const struct event *event, int64_t slice, bool can_wait)
{
    if (latest_place(flows) == NULL)
        ARRAY_PUSH(&flows->places, (struct flow_place){flows->threads->latest - 1, can_wait, slice,
                                                       FLOW_NO_SLICE, INT64_MAX});
    flows_add_bound(flows, event, FLOW_NO_SLICE);
    ARRAY_LAST(&flows->points)->place = flows->places.count;
}

void flows_offer(struct flows *flows, const struct event *span, struct sink_track *track)
{
    struct thread *thread = &flows->threads->threads.items[flows->threads->latest - 1];
    for (; thread->waiting_flows.count > 0; thread->waiting_flows.count--)
        sink_flow(flows->threads->sink, ARRAY_LAST(&thread->waiting_flows)->source,
                  sink_innermost_id(track));
    struct flow_place *place = latest_place(flows);
    if (place == NULL || span->dur > place->shortest)
        return;
    place->shortest = span->dur;
    place->slice = sink_innermost_id(track);
    if (place->first_begun == FLOW_NO_SLICE)
        place->first_begun = place->slice;
}

static void settle_point(struct flows *flows, const struct flow_point *point)
{
    struct flow *flow = &flows->by_id.items[point->flow];
    const bool comes_in = (point->flags & EVENT_FLOW_IN) != 0;
    const bool goes_out = (point->flags & EVENT_FLOW_OUT) != 0;
    int64_t slice = point->slice;
    struct thread *waiting = NULL;
    if (point->place > 0) {
        const struct flow_place *place = &flows->places.items[point->place - 1];
        const bool binds_next = (point->flags & EVENT_BINDS_NEXT) != 0 && place->can_wait;
        slice = binds_next ? place->first_begun : place->slice;
        if (binds_next && slice == FLOW_NO_SLICE)
            waiting = &flows->threads->threads.items[place->thread];
    }
    if ((slice == FLOW_NO_SLICE && waiting == NULL) || (comes_in && flow->source == FLOW_NO_SLICE))
        facts_note(flows->facts, FLAW_UNBOUND_FLOW, point->offset);
    else if (waiting != NULL)
        ARRAY_PUSH(&waiting->waiting_flows, (struct waiting_flow){flow->source, point->offset});
    else if (comes_in)
        sink_flow(flows->threads->sink, flow->source, slice);
    /* A start without a span must not leave the id with the source of its earlier use. */
    if (goes_out && (slice != FLOW_NO_SLICE || !comes_in))
        flow->source = slice;
    flow->is_open = goes_out;
}

static int compare_points(const void *left, const void *right)
{
    const struct flow_point *a = left;
    const struct flow_point *b = right;
    return a->turn != b->turn ? (int)a->turn - (int)b->turn
                              : (a->number > b->number) - (a->number < b->number);
}

void flows_settle(struct flows *flows)
{
    if (flows->points.count > 1)
        qsort(flows->points.items, flows->points.count, sizeof *flows->points.items,
              compare_points);
    for (size_t index = 0; index < flows->points.count; index++)
        settle_point(flows, &flows->points.items[index]);
    flows->points.count = flows->places.count = 0;
}

void flows_close(struct flows *flows)
{
    flows_settle(flows);
    for (size_t index = 0; index < flows->threads->threads.count; index++) {
        const struct thread *thread = &flows->threads->threads.items[index];
        for (size_t flow = 0; flow < thread->waiting_flows.count; flow++)
            facts_note(flows->facts, FLAW_UNBOUND_FLOW, thread->waiting_flows.items[flow].offset);
    }
    intern_free(&flows->ids);
    ARRAY_FREE(&flows->by_id);
    ARRAY_FREE(&flows->points);
    ARRAY_FREE(&flows->places);
}
