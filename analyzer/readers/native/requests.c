#include "analyzer/readers/native/requests.h"

#include <string.h>

/* In their places among the events, since a lane that lagged may still tell of an id's last use. */
static void feed_carried(struct native_requests *requests, int64_t until)
{
    while (requests->carried.count > 0 && ARRAY_LAST(&requests->carried)->time <= until) {
        const struct trace_unpaired *next = &requests->carried.items[--requests->carried.count];
        const char *name = trace_name(requests->reader, next->name);
        if (next->is_end)
            requests_end(requests->all, NULL, next->time, next->id);
        else
            requests_begin(requests->all, NULL, next->time,
                           sink_name(requests->sink, name, strlen(name)), next->id);
    }
}

static int latest_first(const void *one, const void *other)
{
    const struct trace_unpaired *a = one;
    const struct trace_unpaired *b = other;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->id < b->id) - (a->id > b->id);
}

void native_requests_enter(struct native_requests *requests, const struct trace_window *window)
{
    const struct trace_process *process = trace_process(requests->reader);
    feed_carried(requests, INT64_MAX);
    for (size_t index = 0; index < window->unpaired_count; index++) {
        const struct trace_unpaired *listed = &process->unpaired[window->first_unpaired + index];
        if (listed->is_end || !requests_confirm(requests->all, listed->time, listed->id))
            ARRAY_PUSH(&requests->carried, *listed);
    }
    if (requests->carried.count > 0)
        qsort(requests->carried.items, requests->carried.count, sizeof *requests->carried.items,
              latest_first);
    if (window->follows_loss)
        requests_interrupt(requests->all, window != process->windows ? window[-1].end : 0);
}

void native_feed_request(struct native_requests *requests, struct sink_track *track,
                         const struct trace_event *event, uint32_t name)
{
    const uint64_t id = (uint64_t)record_value(&event->record, 0, 0);
    /* At one tick a begin comes before an end. */
    feed_carried(requests, event->time - (event->record.kind == RECORD_ASYNC_BEGIN));
    if (event->record.kind == RECORD_ASYNC_BEGIN)
        requests_begin(requests->all, track, event->time, name, id);
    else if (event->record.kind == RECORD_LINK)
        requests_link(requests->all, track, event->time, id);
    else
        requests_end(requests->all, track, event->time, id);
}

void native_requests_finish(struct native_requests *requests)
{
    feed_carried(requests, INT64_MAX);
    requests_finish(requests->all, trace_process(requests->reader)->last_time);
    ARRAY_FREE(&requests->carried);
}
