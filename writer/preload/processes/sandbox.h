/* Calls that the drain thread would break, or would be left behind by. */
#ifndef WRITER_PRELOAD_PROCESSES_SANDBOX_H
#define WRITER_PRELOAD_PROCESSES_SANDBOX_H

/* After a system call that worked and may have confined its thread: does the same to ours. */
void sandbox_follow(long number, long first_argument);

/* For syscall(), in place of those two calls. */
int sandbox_unshare(int flags);
int sandbox_setns(int descriptor, int types);

#endif
