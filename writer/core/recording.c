#include "writer/core/recording.h"

#include "format/buffer.h"
#include "writer/core/common/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WAIT_NS = 100 * NS_PER_MS,
};

static struct recording never_started;
struct recording *_Atomic recording_pages = &never_started;
struct recording_hooks recording_hooks;
_Atomic bool records_malloc;
THREAD_LOCAL bool inside_writer;

int recording_prepare(void)
{
    if (the_recording() != &never_started)
        return 0;
    struct recording *pages = pages_map(sizeof *pages);
    if (pages == NULL)
        return -ENOMEM;
    madvise(pages, sizeof *pages, MADV_WIPEONFORK);
    atomic_store_explicit(&recording_pages, pages, memory_order_relaxed); /* see the_recording() */
    return 0;
}

bool recording_is_ours(void)
{
    return current_generation() != 0 && atomic_load(&the_recording()->process) == getpid();
}

bool recording_is_borrowed(void)
{
    return current_generation() != 0 && atomic_load(&the_recording()->process) != getpid();
}

void recording_has_news(void)
{
    if (current_generation() != 0)
        atomic_store(&the_control()->idle_head, 0);
}

void count_loss(enum loss_cause cause, uint64_t count)
{
    /* Relaxed: a running total, which orders nothing. */
    if (current_generation() != 0)
        atomic_fetch_add_explicit(&the_recording()->front->header.losses[cause], count,
                                  memory_order_relaxed);
}

bool drain_is_gone(void)
{
    return (atomic_load(&the_control()->drain_tid) & FUTEX_TID_MASK) == 0;
}

bool await_drain(uint32_t count, int64_t *waited)
{
    struct recording *recording = the_recording();
    struct bell *progress = &the_control()->progress;
    if (drain_is_gone() || atomic_load(&recording->stalled_at) == count + 1)
        return bell_count(progress) != count;
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    bell_wait(progress, count, WAIT_NS);
    /* No more than was asked for: the whole machine may have been paused meanwhile. */
    const int64_t elapsed = clock_ns(CLOCK_MONOTONIC) - start;
    *waited = bell_count(progress) != count ? 0 : *waited + (elapsed < WAIT_NS ? elapsed : WAIT_NS);
    if (atomic_load(&recording->is_collected) &&
        *waited > (int64_t)COLLECTOR_PATIENCE_SECONDS * NS_PER_SECOND)
        atomic_store(&recording->stalled_at, count + 1);
    return true;
}

uint32_t ask_drain(enum drain_request request)
{
    const uint32_t ticket = atomic_fetch_add(&the_control()->asked[request], 1) + 1;
    bell_ring(&the_control()->work);
    return ticket;
}

bool await_answer(enum drain_request request, uint32_t ticket)
{
    struct ring_control *control = the_control();
    for (int64_t waited = 0;;) {
        const uint32_t count = bell_count(&control->progress);
        if ((int32_t)(atomic_load(&control->done[request]) - ticket) >= 0)
            return true;
        /* A ticket that was never given out is of an earlier recording. */
        if ((int32_t)(atomic_load(&control->asked[request]) - ticket) < 0 ||
            !await_drain(count, &waited))
            return false;
    }
}
