/* What interrupts a thread, and only ever one that is on its way to its own code: a system call
 * never returns early. Both belong to the thread's lane, so that any thread can end them.
 *
 * A timer on the thread's CPU clock needs no permission, but fires only at the kernel's tick. One
 * that falls into a system call or a page fault arrives as that returns. A perf event fires at any
 * rate, but not in the kernel. */
#ifndef WRITER_PRELOAD_SAMPLING_SOURCES_H
#define WRITER_PRELOAD_SAMPLING_SOURCES_H

#include "writer/core/recording.h"

/* For the calling thread. 0 or -errno. Times are nanoseconds on a core. */
int cpu_timer_open(struct lane *lane);
void cpu_timer_set(const struct lane *lane, int64_t first, int64_t interval);

/* For the calling thread, in place of the one that it has. False if it is not allowed. The event
 * ends by itself, with a signal whose code is POLL_HUP. */
bool perf_event_begin(struct lane *lane, int64_t period);
void perf_event_end(struct lane *lane);

void sources_end(struct lane *lane);

/* The calling thread's time in its own code, which most kernels count by the tick. */
int64_t user_time(void);

#endif
