/* CPU samples: each thread is interrupted as it runs, and writes its stack to its own ring.
 *
 * sources.c makes the interruptions, handler.c receives them, and sampling.c weighs and writes
 * them. */
#ifndef WRITER_PRELOAD_SAMPLING_SAMPLING_H
#define WRITER_PRELOAD_SAMPLING_SAMPLING_H

#include "format/notice.h"
#include "writer/core/common/system.h"

#include <stdbool.h>

/* Called in the handler of each of this thread's samples, unless it is NULL. */
extern THREAD_LOCAL void (*volatile sampling_observer)(void);

/* A timer or a signal must not reach the next program. The second is for an exec that failed. */
void sampling_pause(void);
void sampling_resume(void);

/* Before a jump or an exec, which may leave a handler of the host's and keep its mask. */
void sampling_leave_handlers(void);

/* Ends the sampling of every thread for good, and says why. */
void sampling_give_way(enum notice_cause cause);

bool sampling_has_given_way(void);

/* Whether a seccomp filter was the cause, which binds this process's children too. */
bool sampling_is_forbidden(void);

/* The host's call of syscall() for rt_sigaction, rt_sigprocmask or sigaltstack comes next. */
void sampling_watch_call(long number, long first, long second);

#endif
