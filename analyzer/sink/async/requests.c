#include "analyzer/sink/async/requests.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/async/pool.h"
#include "analyzer/sink/state.h"
#include "format/record.h"

#include <string.h>

enum {
    EARLY_ENDS = 16
};

struct request {
    TAILQ_ENTRY(request) by_age;
    struct sink_track *track;
    uint64_t id;
    int64_t ts;
    int64_t last_linked; /* a span's id */
    uint32_t begin_utid;
    bool is_confirmed;
};

/* An end of no open request, whose begin may have a slightly later stamp. */
struct early_end {
    uint64_t id;
    int64_t ts;
    uint32_t utid; /* 0: none */
};

struct requests {
    struct sink *sink;
    uint32_t upid;
    uint32_t id_key; /* a name; 0 until needed */
    struct map by_id;
    TAILQ_HEAD(, request) open;
    track_pool idle;
    struct early_end early_ends[EARLY_ENDS];
    uint64_t early_end_count;
    uint64_t unmatched_ends;
    uint64_t unmatched_links;
    uint64_t reused_ids;
    uint64_t given_up;
    int64_t last_gap;
    bool was_interrupted;
};

struct requests *requests_create(struct sink *sink, uint32_t upid)
{
    struct requests *requests = memory_zeroed(1, sizeof *requests);
    requests->sink = sink;
    requests->upid = upid;
    TAILQ_INIT(&requests->open);
    return requests;
}

static struct request *find(const struct requests *requests, uint64_t id)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds integers */
    return (struct request *)(uintptr_t)map_get(&requests->by_id, id);
}

/* A link gives both spans a row, so the import's filter has its say first. */
static void link_innermost(struct request *request, struct sink_track *thread, int64_t ts)
{
    struct sink *sink = thread->sink;
    struct sink_track *track = running_track(thread);
    const struct open_span *open = innermost(track);
    if (sink->spans == NULL || open == NULL || shape_kind(open->row.shape) == SPAN_THREAD ||
        !links_add(request->track, track))
        return;
    span_args_start(track);
    if (!filter_admits(sink, ts, 0) ||
        (sink->filter.min_dur > 0 && ts - request->ts < sink->filter.min_dur))
        return;
    const int64_t request_span = sink_innermost_id(request->track);
    const int64_t span = sink_innermost_id(track);
    STORE_INSERT(sink->store, "_request_span", cell_id(request_span), cell_id(span));
    sink_flow(sink, request->last_linked, span);
    request->last_linked = span;
}

static void close_request(struct requests *requests, struct request *request, int64_t ts,
                          unsigned flags, uint32_t utid)
{
    struct sink_track *track = request->track;
    links_end_request(track);
    sink_end(track, ts > request->ts ? ts : request->ts, flags);
    const int64_t span = track->stack.items[0].id;
    if (span != 0 && requests->sink->spans != NULL)
        STORE_INSERT(requests->sink->store, "_request", cell_id(span),
                     cell_integer((int64_t)request->id), cell_id(request->begin_utid),
                     cell_id(utid));
    ARRAY_PUSH(&requests->idle, track);
    map_remove(&requests->by_id, request->id);
    TAILQ_REMOVE(&requests->open, request, by_age);
    free(request);
}

static struct request *open_request(struct requests *requests, int64_t ts, uint32_t name,
                                    uint64_t id)
{
    if (requests->by_id.count == MAX_LENT_TRACKS) {
        requests->given_up++;
        close_request(requests, TAILQ_FIRST(&requests->open), ts, SPAN_INEXACT, 0);
    }
    struct request *request = memory_zeroed(1, sizeof *request);
    *request = (struct request){.track = pool_take(&requests->idle, ts), .id = id, .ts = ts};
    if (request->track == NULL)
        request->track = sink_async_track_begin(requests->sink, requests->upid, "requests");
    map_add(&requests->by_id, id, (uintptr_t)request);
    TAILQ_INSERT_TAIL(&requests->open, request, by_age);

    if (requests->id_key == 0)
        requests->id_key = sink_name(requests->sink, "args.id", strlen("args.id"));
    const struct sink_arg arg = {requests->id_key, requests->id_key, SINK_ARG_INT,
                                 .integer = (int64_t)id};
    sink_begin(request->track, &(struct sink_span){.ts = ts, .name = name});
    sink_args(request->track, &arg, 1);
    return request;
}

static void match_early_end(struct requests *requests, struct request *request)
{
    for (size_t index = 0; requests->unmatched_ends > 0 && index < EARLY_ENDS; index++) {
        struct early_end *end = &requests->early_ends[index];
        if (end->id == request->id && end->utid != 0 && end->utid != request->begin_utid &&
            request->ts - end->ts <= REQUEST_SKEW_NS) {
            close_request(requests, request, end->ts, 0, end->utid);
            end->utid = 0;
            requests->unmatched_ends--;
            return;
        }
    }
}

void requests_begin(struct requests *requests, struct sink_track *thread, int64_t ts, uint32_t name,
                    uint64_t id)
{
    struct request *request = find(requests, id);
    if (request != NULL) {
        requests->reused_ids++;
        close_request(requests, request, ts, SPAN_INEXACT, 0);
    }
    request = open_request(requests, ts, name, id);
    if (thread == NULL)
        return;
    request->begin_utid = thread->utid;
    link_innermost(request, thread, ts);
    match_early_end(requests, request);
}

void requests_link(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id)
{
    struct request *request = find(requests, id);
    if (request != NULL)
        link_innermost(request, thread, ts);
    else
        requests->unmatched_links++;
}

void requests_end(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id)
{
    struct request *request = find(requests, id);
    if (thread == NULL) {
        if (request != NULL)
            close_request(requests, request, ts, 0, 0);
        return;
    }
    if (request == NULL) {
        requests->unmatched_ends++;
        requests->early_ends[requests->early_end_count++ % EARLY_ENDS] =
            (struct early_end){id, ts, thread->utid};
        return;
    }
    link_innermost(request, thread, ts);
    close_request(requests, request, ts, 0, thread->utid);
}

bool requests_confirm(struct requests *requests, int64_t ts, uint64_t id)
{
    struct request *request = find(requests, id);
    if (request == NULL || request->ts != ts)
        return false;
    request->is_confirmed = true;
    return true;
}

void requests_interrupt(struct requests *requests, int64_t ts)
{
    requests->was_interrupted = true;
    for (struct request *request = TAILQ_FIRST(&requests->open), *next; request != NULL;
         request = next) {
        next = TAILQ_NEXT(request, by_age);
        if (request->is_confirmed)
            request->is_confirmed = false;
        else
            close_request(requests, request, ts, SPAN_INEXACT, 0);
    }
}

void requests_note_gap(struct requests *requests, int64_t ts)
{
    if (ts > requests->last_gap)
        requests->last_gap = ts;
}

void requests_finish(struct requests *requests, int64_t ts)
{
    struct sink *sink = requests->sink;
    for (struct request *request = TAILQ_FIRST(&requests->open), *next; request != NULL;
         request = next) {
        next = TAILQ_NEXT(request, by_age);
        close_request(requests, request, ts,
                      SPAN_UNFINISHED | (request->ts < requests->last_gap ? SPAN_INEXACT : 0), 0);
    }
    if (requests->was_interrupted)
        requests->unmatched_ends = requests->unmatched_links = 0;
    sink_report_count(sink, "unmatched_async_end", requests->unmatched_ends,
                      "ends of a request that was not open",
                      "its begin is older than the recording or was lost, or it was ended twice");
    sink_report_count(sink, "unmatched_link", requests->unmatched_links,
                      "links to a request that was not open",
                      "its begin is older than the recording or was lost, or it had ended");
    sink_report_count(sink, "reused_request_id", requests->reused_ids,
                      "requests whose id was used again before their end",
                      "each is ended there, as inexact");
    sink_report_count(sink, "too_many_requests", requests->given_up,
                      "requests that were ended early, as inexact, since too many were open",
                      "is passtrace_async_end missing?");
    map_free(&requests->by_id);
    ARRAY_FREE(&requests->idle);
    free(requests);
}
