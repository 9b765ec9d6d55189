#include "writer/preload/processes/endings.h"

#include "writer/core/producer.h"
#include "writer/library/crashes/crash.h"
#include "writer/library/keeper.h"
#include "writer/preload/preload.h"
#include "writer/preload/seccomp/seccomp.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

DECLARE_NEXT(_exit);
DECLARE_NEXT(quick_exit);
DECLARE_NEXT(daemon);

void endings_process_exits(int status)
{
    if (!seccomp_leave_vfork())
        lifecycle_end_abruptly(ENDING_EXITED, status & 0xFF);
}

/* Without /proc, false: a recording that ends early is better than a process that never does. */
static bool has_more_threads_than(int limit)
{
    const int threads = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (threads < 0)
        return false;
    _Alignas(struct dirent64) char entries[sizeof(struct dirent64)];
    int count = 0;
    for (ssize_t size;
         count <= limit && (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            count += entry->d_name[0] != '.' && task_lives(threads, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(threads);
    return count > limit;
}

/* Threads of ours must end before the host's last one, whose status is the process's. */
void endings_thread_exits(int status)
{
    if (seccomp_leave_vfork() || !recording_is_ours())
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!has_more_threads_than(1 + lifecycle_has_thread() + keeper_is_waiting())) {
        lifecycle_exit(status & 0xFF);
        keeper_wait();
    } else if (producer.lane != NULL && atomic_load(&producer.lane->owner) == gettid()) {
        /* Else it may be a thread made by clone, with another's thread-local data. */
        lifecycle_thread_exits();
    }
    pthread_setcancelstate(cancel_state, NULL);
}

HOOK void _exit(int status)
{
    endings_process_exits(status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

/* These two end in the C library's own _exit, which no hook sees. */
HOOK void quick_exit(int status)
{
    crash_tell_if_in_handler();
    lifecycle_note_ending(ENDING_EXITED, status & 0xFF);
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

HOOK int daemon(int keep_directory, int keep_descriptors)
{
    lifecycle_note_ending(ENDING_EXITED, 0);
    const int result = NEXT(daemon)(keep_directory, keep_descriptors);
    lifecycle_note_ending(ENDING_UNKNOWN, -1);
    return result;
}
