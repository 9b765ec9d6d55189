/* What /proc says of the threads of this process. `process` is a descriptor of /proc/self. Safe in
 * a signal handler. */
#ifndef WRITER_LIBRARY_HOST_THREADS_H
#define WRITER_LIBRARY_HOST_THREADS_H

#include <stdbool.h>
#include <sys/types.h>

/* Another copy of the library knows our threads by these too. */
#define DRAIN_THREAD_NAME "passtrace-drain"
#define KEEPER_THREAD_NAME "passtrace-keep"

enum {
    THREAD_STATUS_SIZE = 8192
};

/* Is given the text of a thread's `status`. False ends the walk. */
typedef bool host_thread_visitor(pid_t tid, const char *status, void *context);

/* Visits the host's own live threads, oldest first. Returns how many of ours it passed. */
int host_threads_visit(int process, host_thread_visitor *visit, void *context);

/* The oldest of them, or 0. */
pid_t host_threads_first(int process);

enum host_life {
    HOST_UNKNOWN, /* there is no /proc */
    HOST_LIVES,
    HOST_ENDED, /* only threads of ours are left */
};

/* With HOST_ENDED, `*status` is what the main thread left with. */
enum host_life host_threads_life(int process, int *status);

/* Needs no /proc. */
bool host_threads_main_has_ended(void);

#endif
