#include "writer/library/directories.h"

#include "writer/core/common/system.h"
#include "writer/library/host_threads.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

/* By name, since looking at a directory could wait for its server. Ours is read twice: while it is
 * shared, the host may change it between two readings. */
static bool has_left(int process, const char *own_link, const char *host_link)
{
    char names[3][PATH_MAX] = {0};
    for (int i = 0; i < 3; i++) {
        if (readlinkat(process, i == 1 ? host_link : own_link, names[i], PATH_MAX - 1) < 0)
            return false;
    }
    return strcmp(names[0], names[1]) != 0 && strcmp(names[0], names[2]) == 0;
}

void directories_follow(int process, int refuge)
{
    static THREAD_LOCAL bool has_moved;
    char link[32];
    snprintf(link, sizeof link, "task/%d/cwd", (int)host_threads_first(process));
    if (!has_moved && has_left(process, "../thread-self/cwd", link))
        has_moved = system_call(SYS_unshare, CLONE_FS, 0, 0, 0) == 0 && fchdir(refuge) == 0;
    if (!has_moved)
        return;
    memcpy(strrchr(link, '/'), "/root", sizeof "/root");
    if (!has_left(process, "../thread-self/root", link))
        return;
    const int root = openat(process, link, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fchdir(root) == 0)
        (void)!chroot(".");
    (void)!fchdir(refuge);
    close_if_open(root);
}
