/* A call that may block. It is shown in its lane's header while it lasts, so that a wait which
 * never ends is known too, and becomes an event if it was long. */
#ifndef WRITER_PRELOAD_WAITS_WAITING_H
#define WRITER_PRELOAD_WAITS_WAITING_H

#include "writer/core/producer.h"
#include "writer/preload/preload.h"

struct blocking_call {
    char name[WAIT_CALL_SIZE];
    bool computes; /* it may also be long for the work that it does, as a large read is */
};

struct wait {
    const struct blocking_call *call; /* NULL: none */
    uint64_t start;
    uint32_t stack;
    int32_t holder;
};

/* The generation in which this thread is noting a wait, or 0. Not `inside_writer`: a signal handler
 * that interrupts a call such as select() may allocate, or fork a child that never returns. */
extern THREAD_LOCAL uint32_t noting_wait_in;

static inline bool can_note_wait(void)
{
    return !inside_writer && producer.ring != NULL && producer.generation == current_generation() &&
           noting_wait_in != producer.generation;
}

/* In nanoseconds, or 0 or WAITS_REST. */
void waits_set_shortest(int64_t shortest);

/* The rest is for when this holds. A blocking call never gets its thread a lane: it may be in a
 * signal handler, or in a child of vfork. */
static inline bool sees_waits(void)
{
    return preload_settings.shortest_wait != 0 && can_note_wait();
}

/* `holder` is the thread that has the lock, or 0. `outer` gets the wait that a signal handler has
 * interrupted, which goes on afterwards. Both keep errno. */
void wait_begin(const struct blocking_call *call, int32_t holder, struct wait *outer);
void wait_end(const struct wait *outer);

/* For a call that will never return, since its thread jumps out of it or was cancelled. */
void wait_abandon(void);

#endif
