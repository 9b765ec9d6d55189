#include "writer/drain/triggers/open_requests.h"

enum {
    MAX_QUEUED = 1 << 20
};

static bool is_earlier(const struct request_event *a, const struct request_event *b)
{
    return a->stamp != b->stamp ? a->stamp < b->stamp : a->arrival < b->arrival;
}

void open_requests_add(struct open_requests *requests, struct request_event event)
{
    struct buffer *queue = &requests->queue;
    size_t at = queue->size / sizeof event;
    if (at == MAX_QUEUED || !buffer_reserve(queue, sizeof event)) {
        requests->forgotten++;
        return;
    }
    queue->size += sizeof event;
    event.arrival = requests->arrivals++;
    struct request_event *heap = (struct request_event *)queue->bytes;
    for (; at > 0 && is_earlier(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct request_event take_earliest(struct buffer *queue)
{
    struct request_event *heap = (struct request_event *)queue->bytes;
    const struct request_event earliest = heap[0];
    queue->size -= sizeof *heap;
    const size_t last = queue->size / sizeof *heap;
    size_t at = 0;
    for (size_t child = 1; child < last; at = child, child = 2 * at + 1) {
        child += child + 1 < last && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &heap[last]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[last];
    return earliest;
}

static struct open_request *set_of(struct open_requests *requests, uint64_t id)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    return &requests->places[(id * golden_ratio >> (64 - REQUEST_SET_BITS)) * REQUEST_WAYS];
}

static struct open_request *find(struct open_requests *requests, const struct open_request *wanted)
{
    struct open_request *set = set_of(requests, wanted->id);
    for (unsigned way = 0; way < REQUEST_WAYS; way++) {
        if (set[way].watched.rules != 0 && set[way].id == wanted->id &&
            set[way].is_span == wanted->is_span)
            return &set[way];
    }
    return NULL;
}

/* The oldest gives way, so that requests that never end cannot fill the table for good. */
static struct open_request *make_room(struct open_requests *requests, uint64_t id)
{
    struct open_request *set = set_of(requests, id);
    struct open_request *oldest = set;
    for (unsigned way = 0; way < REQUEST_WAYS; way++) {
        if (set[way].watched.rules == 0)
            return &set[way];
        if (set[way].watched.begin < oldest->watched.begin)
            oldest = &set[way];
    }
    requests->forgotten++;
    return oldest;
}

bool open_requests_next_ended(struct open_requests *requests, uint64_t before,
                              struct open_request *ended, int64_t *end)
{
    struct buffer *queue = &requests->queue;
    while (queue->size > 0 && ((const struct request_event *)queue->bytes)->stamp < before) {
        const struct request_event event = take_earliest(queue);
        struct open_request *open = requests->was_used ? find(requests, &event.request) : NULL;
        if (event.is_end && open != NULL) {
            *ended = *open;
            *end = event.request.watched.begin;
            open->watched.rules = 0;
            return true;
        }
        if (!event.is_end && open == NULL && event.request.watched.rules != 0)
            open = make_room(requests, event.request.id);
        if (open != NULL) {
            *open = event.request;
            requests->was_used = true;
        }
    }
    return false;
}
