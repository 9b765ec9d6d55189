/* Decides which signal was the crash, and writes it with its stack. A process has one.
 *
 * It is a fact, and no event, so it needs neither room in a ring nor a thread between events. A
 * signal that the host handles becomes the crash only if the process ends inside that handler. All
 * of this is safe in a signal handler. */
#ifndef WRITER_LIBRARY_CRASHES_CRASH_H
#define WRITER_LIBRARY_CRASHES_CRASH_H

#include "format/record.h"

#include <signal.h>

/* Leaves word of the death. The library sets it before its first start. */
extern void (*crash_note_ending)(enum ending ending, int code);

/* A handler of the host's comes next. It makes no system call. */
void crash_note_handled(const siginfo_t *info, ucontext_t *context);

/* A child that a handler forks has not crashed. */
void crash_forget_after_fork(void);

/* The process is about to die of this signal. On our stack, with every signal blocked. */
void crash_tell_fatal(const siginfo_t *info, const ucontext_t *context);

/* A handler of SIGABRT has returned. */
void crash_tell_if_aborting(siginfo_t *info, ucontext_t *context);

/* The calling thread is about to end the process. */
void crash_tell_if_in_handler(void);

#endif
