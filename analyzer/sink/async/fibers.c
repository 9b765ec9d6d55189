#include "analyzer/sink/async/fibers.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/sink/async/pool.h"
#include "analyzer/sink/state.h"

struct fiber {
    TAILQ_ENTRY(fiber) by_age;
    struct fibers *all;
    uint64_t id;
    bool is_listed;            /* in `by_id` */
    struct sink_track *track;  /* NULL while it has no span open */
    struct sink_track *thread; /* NULL while it is suspended */
    int64_t busy_since;
};

struct fibers {
    struct sink *sink;
    uint32_t upid;
    struct map by_id;
    TAILQ_HEAD(, fiber) suspended;
    track_pool idle;
    uint64_t doubled_runs;
    uint64_t given_up;
};

struct fibers *fibers_create(struct sink *sink, uint32_t upid)
{
    struct fibers *fibers = memory_zeroed(1, sizeof *fibers);
    fibers->sink = sink;
    fibers->upid = upid;
    TAILQ_INIT(&fibers->suspended);
    return fibers;
}

size_t fiber_depth(const struct fiber *fiber)
{
    return fiber->track != NULL ? fiber->track->stack.count : 0;
}

static void lend_to_thread(struct fiber *fiber, int64_t ts)
{
    fiber->thread->fiber = fiber->track;
    fiber->busy_since = ts;
}

/* The thread was busy meanwhile, which a span of its own would count already. */
static void take_from_thread(struct fiber *fiber, int64_t ts)
{
    struct sink_track *thread = fiber->thread;
    if (thread == NULL || thread->fiber == NULL)
        return;
    thread->fiber = NULL;
    const struct open_span *own = innermost(thread);
    if (own == NULL || shape_kind(own->row.shape) == SPAN_THREAD)
        saturating_add(&thread->busy_dur, saturating_distance(fiber->busy_since, ts));
}

static int64_t not_before_last(const struct fiber *fiber, int64_t ts)
{
    return ts > fiber->track->last_ts ? ts : fiber->track->last_ts;
}

struct sink_track *fiber_track(struct fiber *fiber, int64_t *ts)
{
    if (fiber->track == NULL) {
        fiber->track = pool_take(&fiber->all->idle, *ts);
        if (fiber->track == NULL)
            fiber->track = sink_lane_begin(fiber->all->sink, fiber->all->upid, "fibers");
        lend_to_thread(fiber, *ts);
    }
    *ts = not_before_last(fiber, *ts);
    return fiber->track;
}

void fiber_end(struct fiber *fiber, int64_t ts, unsigned flags)
{
    sink_end(fiber->track, not_before_last(fiber, ts), flags);
    if (fiber->track->stack.count > 0)
        return;
    take_from_thread(fiber, ts);
    ARRAY_PUSH(&fiber->all->idle, fiber->track);
    fiber->track = NULL;
}

static void end_all(struct fiber *fiber, int64_t ts, unsigned flags)
{
    while (fiber->track != NULL)
        fiber_end(fiber, ts, flags);
}

static void forget(struct fiber *fiber, int64_t ts, unsigned flags)
{
    end_all(fiber, ts, flags);
    if (fiber->is_listed)
        map_remove(&fiber->all->by_id, fiber->id);
    free(fiber);
}

struct fiber *fibers_enter(struct fibers *fibers, struct sink_track *thread, int64_t ts,
                           uint64_t id, size_t depth)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds integers */
    struct fiber *fiber = (struct fiber *)(uintptr_t)map_get(&fibers->by_id, id);
    if (fiber != NULL && fiber->thread == NULL) {
        TAILQ_REMOVE(&fibers->suspended, fiber, by_age);
    } else {
        fibers->doubled_runs += fiber != NULL;
        fiber = memory_zeroed(1, sizeof *fiber);
        *fiber = (struct fiber){.all = fibers, .id = id};
        fiber->is_listed = map_add(&fibers->by_id, id, (uintptr_t)fiber);
    }
    if (fiber_depth(fiber) != depth)
        end_all(fiber, ts, SPAN_INEXACT);
    fiber->thread = thread;
    lend_to_thread(fiber, ts);
    return fiber;
}

void fiber_leave(struct fiber *fiber, int64_t ts)
{
    struct fibers *fibers = fiber->all;
    take_from_thread(fiber, ts);
    fiber->thread = NULL;
    if (!fiber->is_listed)
        fiber->is_listed = map_add(&fibers->by_id, fiber->id, (uintptr_t)fiber);
    if (fiber->track == NULL || !fiber->is_listed) {
        forget(fiber, ts, SPAN_INEXACT);
        return;
    }
    TAILQ_INSERT_TAIL(&fibers->suspended, fiber, by_age);
    if (fibers->by_id.count > MAX_LENT_TRACKS) {
        struct fiber *oldest = TAILQ_FIRST(&fibers->suspended);
        TAILQ_REMOVE(&fibers->suspended, oldest, by_age);
        forget(oldest, ts, SPAN_INEXACT);
        fibers->given_up++;
    }
}

void fibers_finish(struct fibers *fibers, int64_t ts)
{
    for (struct fiber *fiber = TAILQ_FIRST(&fibers->suspended), *next; fiber != NULL;
         fiber = next) {
        next = TAILQ_NEXT(fiber, by_age);
        forget(fiber, ts, SPAN_UNFINISHED);
    }
    /* A switch away that was lost is told late. */
    if (fibers->sink->input.coverage >= COVERAGE_WINDOW)
        fibers->doubled_runs = 0;
    sink_report_count(fibers->sink, "fiber_running_twice", fibers->doubled_runs,
                      "switches to a fiber that another thread was running",
                      "switch away from a fiber before it is handed on");
    sink_report_count(
        fibers->sink, "too_many_fibers", fibers->given_up,
        "fibers whose spans were ended early, as inexact, since too many had some open",
        "end a fiber's spans before it is destroyed");
    map_free(&fibers->by_id);
    ARRAY_FREE(&fibers->idle);
    free(fibers);
}
