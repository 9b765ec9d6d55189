/* The kernel gives out tids in the same order, but the recording may lack threads or have others
 * too. So lives are compared, and the order decides only between those that fit about as well. */
#include "analyzer/readers/join/numbered.h"

#include "analyzer/base/saturate.h"
#include "format/read/reader.h"

#include <math.h>
#include <string.h>

enum {
    MAX_MATCHED = 4096, /* each is compared with every recorded thread */
    ABOUT_AS_WELL_NS = 5000000,
    OUTSIDE_WEIGHT = 8, /* a thread may idle before its first span, but cannot work before it is */
};

struct recorded {
    struct thread_life life; /* by tid */
    uint32_t order;          /* tids wrap around */
    bool is_main;
    bool has_ended;
    bool is_taken;
};

typedef ARRAY(struct recorded) recorded_list;

static void read_threads(const char *path, recorded_list *threads)
{
    struct error reported_later;
    struct trace_reader *reader = trace_open(path, &reported_later);
    if (reader == NULL)
        return;
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;) {
        if (event->type == TRACE_THREAD_END && event->thread < threads->count) {
            threads->items[event->thread].life.last = event->time;
            threads->items[event->thread].has_ended = (event->flags & TRACE_UNFINISHED) == 0;
        }
        if (event->type != TRACE_THREAD_START)
            continue;
        ARRAY_PUSH(threads,
                   (struct recorded){
                       .life = {event->tid, event->time, event->time},
                       .order = (uint32_t)event->tid - (uint32_t)trace_process(reader)->pid,
                       .is_main = (event->flags & TRACE_MAIN_THREAD) != 0,
                       /* It lives as long as rustc's worker, and only waits for a signal. */
                       .is_taken = strcmp(trace_name(reader, event->name), "ctrl-c") == 0,
                   });
    }
    trace_close(reader);
}

static int compare_orders(const void *left, const void *right)
{
    const struct recorded *a = left;
    const struct recorded *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_ids(const void *left, const void *right)
{
    const struct thread_life *a = left;
    const struct thread_life *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static double margin(int64_t outer, int64_t inner)
{
    return (double)saturating_distance(outer, inner) +
           OUTSIDE_WEIGHT * (double)saturating_distance(inner, outer);
}

/* Infinite if they cannot be the same. */
static double misfit(const struct thread_life *life, const struct recorded *thread)
{
    if (thread->is_taken || thread->life.id <= 0 || thread->is_main != (life->id == 1) ||
        life->last < thread->life.first || life->first > thread->life.last)
        return INFINITY;
    return margin(thread->life.first, life->first) + margin(life->last, thread->life.last);
}

/* `expected` is the index that the order suggests, and may be out of range. */
static struct recorded *best_fit(const struct thread_life *life, const recorded_list *threads,
                                 int64_t expected)
{
    struct recorded *best = NULL;
    double least = INFINITY;
    for (size_t index = 0; index < threads->count; index++) {
        const double own = misfit(life, &threads->items[index]);
        if (own < least) {
            least = own;
            best = &threads->items[index];
        }
    }
    if (best != NULL && expected >= 0 && (size_t)expected < threads->count &&
        misfit(life, &threads->items[expected]) <= 2 * least + ABOUT_AS_WELL_NS)
        return &threads->items[expected];
    return best;
}

int64_t numbered_threads_match(thread_life_list *numbered, const char *path, struct map *tids)
{
    recorded_list threads = {0};
    read_threads(path, &threads);
    if (threads.count == 0)
        return 0;
    qsort(threads.items, threads.count, sizeof *threads.items, compare_orders);
    qsort(numbered->items, numbered->count, sizeof *numbered->items, compare_ids);
    /* From the last, since a short-lived worker is the hardest to mistake. */
    int64_t index_less_id = -1;
    int64_t overrun = 0;
    int64_t room = INT64_MAX;
    for (size_t left = numbered->count < MAX_MATCHED ? numbered->count : MAX_MATCHED; left-- > 0;) {
        const struct thread_life *life = &numbered->items[left];
        struct recorded *thread = best_fit(life, &threads, life->id + index_less_id);
        if (thread == NULL)
            continue;
        thread->is_taken = true;
        index_less_id = (thread - threads.items) - life->id;
        map_add(tids, (uint64_t)life->id, (uint64_t)thread->life.id);
        const int64_t past_end = saturating_distance(thread->life.last, life->last);
        const int64_t past_start = saturating_distance(thread->life.first, life->first);
        overrun = thread->has_ended && past_end > overrun ? past_end : overrun;
        room = past_start < room ? past_start : room;
    }
    ARRAY_FREE(&threads);
    return overrun < room ? overrun : room;
}
