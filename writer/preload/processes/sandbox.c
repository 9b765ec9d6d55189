#include "writer/preload/processes/sandbox.h"

#include "writer/core/common/clock.h"
#include "writer/library/drain_thread.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A joined thread counts for a moment longer, until the kernel has released it. */
    RETRIES = 50
};

static bool end_recording(void)
{
    if (!lifecycle_has_thread())
        return false;
    lifecycle_end_recording();
    return true;
}

static bool is_refused_for_threads(int result)
{
    return result != 0 && (errno == EINVAL || errno == EUSERS);
}

/* The kernel lets only a process of one thread into a user, mount or time namespace. */
static int call_alone(int (*call)(int, int), int first, int second)
{
    int result = call(first, second);
    if (!is_refused_for_threads(result) || !end_recording())
        return result;
    for (int try = 0; is_refused_for_threads(result = call(first, second)) && try < RETRIES; try++)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    preload_begin_recording();
    return result;
}

DECLARE_NEXT(unshare);
DECLARE_NEXT(setns);

static int call_unshare(int flags, int unused)
{
    (void)unused;
    return NEXT(unshare)(flags);
}

/* The trace ends before the call and a new one follows, with a thread in the new namespaces. */
int sandbox_unshare(int flags)
{
    const bool moves_mounts = (flags & CLONE_NEWNS) != 0 && gettid() == getpid();
    if (!lifecycle_has_thread() || !(moves_mounts || (flags & CLONE_NEWUSER) != 0))
        return NEXT(unshare)(flags);
    /* After these the kernel refuses new threads, so they come last. */
    const int for_children = flags & (CLONE_NEWPID | CLONE_NEWTIME);
    const int result = call_alone(call_unshare, flags & ~for_children, 0);
    if (result == 0 && (flags & CLONE_NEWUSER) == 0 && end_recording())
        preload_begin_recording();
    return result == 0 && for_children != 0 ? NEXT(unshare)(for_children) : result;
}

int sandbox_setns(int descriptor, int types)
{
    return call_alone(NEXT(setns), descriptor, types);
}

HOOK int unshare(int flags)
{
    return sandbox_unshare(flags);
}

HOOK int setns(int descriptor, int types)
{
    return sandbox_setns(descriptor, types);
}

static bool changes_credentials(int option)
{
    return option == PR_CAPBSET_DROP || option == PR_CAP_AMBIENT || option == PR_SET_NO_NEW_PRIVS;
}

/* Our threads would follow credentials by themselves, but a moment later. Landlock's rules cannot
 * be read, only inherited by a new thread. */
void sandbox_follow(long number, long first_argument)
{
    if ((number == SYS_prctl && !changes_credentials((int)first_argument)) ||
        number == SYS_seccomp || inside_writer || !lifecycle_has_thread())
        return;
    if (number != SYS_landlock_restrict_self)
        drain_thread_follow_host();
    else if (end_recording())
        preload_begin_recording();
}

HOOK int capset(cap_user_header_t header, cap_user_data_t data); /* in no header of the C library */

DECLARE_NEXT(capset);

int capset(cap_user_header_t header, cap_user_data_t data)
{
    const int result = NEXT(capset)(header, data);
    if (result == 0)
        sandbox_follow(SYS_capset, 0);
    return result;
}
