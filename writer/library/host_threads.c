#include "writer/library/host_threads.h"

#include "writer/core/common/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool is_ours(const char *status)
{
    return strstr(status, "Name:\t" DRAIN_THREAD_NAME "\n") == status ||
           strstr(status, "Name:\t" KEEPER_THREAD_NAME "\n") == status;
}

int host_threads_visit(int process, host_thread_visitor *visit, void *context)
{
    const int threads = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[sizeof(struct dirent64)];
    int ours = 0;
    bool goes_on = threads >= 0;
    for (ssize_t size; goes_on && (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; goes_on && at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            at += entry->d_reclen;
            char path[32];
            char status[THREAD_STATUS_SIZE];
            stpcpy(stpcpy(path, entry->d_name), "/status");
            if (entry->d_name[0] == '.' || !read_text_file(threads, path, status, sizeof status))
                continue;
            if (is_ours(status))
                ours++;
            else if (task_lives(threads, entry->d_name))
                goes_on = visit((pid_t)strtol(entry->d_name, NULL, 10), status, context);
        }
    }
    close_if_open(threads);
    return ours;
}

static bool take_first(pid_t tid, const char *status, void *first)
{
    (void)status;
    *(pid_t *)first = tid;
    return false;
}

pid_t host_threads_first(int process)
{
    pid_t first = 0;
    host_threads_visit(process, take_first, &first);
    return first;
}

enum host_life host_threads_life(int process, int *status)
{
    enum {
        THREADS_FIELD = 20,
        EXIT_CODE_FIELD = 52
    };
    pid_t first = 0;
    const int ours = host_threads_visit(process, take_first, &first);
    if (first != 0)
        return HOST_LIVES;
    /* A walk can miss a thread that starts meanwhile; the kernel's count cannot. A main thread
     * that has ended still counts, as a zombie. */
    char stat[2048];
    read_text_file(process, "stat", stat, sizeof stat);
    const char *code = stat_field(stat, EXIT_CODE_FIELD);
    if (code == NULL)
        return HOST_UNKNOWN;
    *status = WEXITSTATUS((int)strtol(code, NULL, 10));
    return strtol(stat_field(stat, THREADS_FIELD), NULL, 10) <= 1 + ours ? HOST_ENDED : HOST_LIVES;
}

/* The C library gives each thread a list of robust mutexes, which the kernel takes as it ends. */
bool host_threads_main_has_ended(void)
{
    void *list = NULL;
    size_t size = 0;
    return system_call(SYS_get_robust_list, getpid(), (long)&list, (long)&size, 0) == 0 &&
           list == NULL;
}
