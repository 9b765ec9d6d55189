#include "writer/library/crashes/crashes.h"

#include "writer/core/producer.h"
#include "writer/library/crashes/actions.h"
#include "writer/library/crashes/signal_stack.h"

#include <errno.h>

static _Atomic bool is_requested;
static _Atomic bool is_turned_off;
static _Atomic bool is_left_alone;

void crashes_thread_joins(void)
{
    if (actions_are_covered() && !producer.has_exited && !signal_stack_open())
        actions_avoid_signal_stacks();
}

static void cover(void)
{
    if (atomic_load(&is_left_alone) || atomic_load(&is_turned_off))
        return;
    actions_cover_all();
    crashes_thread_joins();
}

void crashes_catch(void)
{
    const int saved_errno = errno;
    atomic_store(&is_requested, true);
    producer_join(); /* so that the thread's exit is seen, and frees its alternate stack */
    if (recording_is_ours())
        cover();
    errno = saved_errno;
}

void crashes_leave_alone(void)
{
    atomic_store(&is_left_alone, true);
}

void crashes_begin(const struct settings *settings)
{
    atomic_store(&is_turned_off, settings->crashes == CRASHES_OFF);
    const bool is_wanted = settings->crashes == CRASHES_ON ||
                           settings->alloc_mode != ALLOC_EXPLICIT || atomic_load(&is_requested);
    /* A forked child has its parent's entries. */
    if (is_wanted && !actions_are_covered())
        cover();
}

void crashes_end(void)
{
    actions_uncover_all();
}
