/* Calls that the drain thread would break. The trace ends before them, and a new one follows. */
#include "writer/preload/preload.h"

#include "writer/core/clock.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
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

HOOK int unshare(int flags)
{
    return flags & CLONE_NEWUSER ? call_alone(call_unshare, flags, 0) : NEXT(unshare)(flags);
}

HOOK int setns(int descriptor, int types)
{
    return call_alone(NEXT(setns), descriptor, types);
}

/* The C library changes ids on every thread, and aborts if only some succeed. That happens when a
 * thread has given up root but kept its capabilities, which the drain thread then lacks. */
static bool end_recording_if_privileged_alone(void)
{
    return lifecycle_has_thread() && geteuid() != 0 && prctl(PR_GET_KEEPCAPS) > 0 &&
           end_recording();
}

#define CHANGE_IDS(function, parameters, arguments)             \
    DECLARE_NEXT(function);                                     \
    HOOK int function parameters                                \
    {                                                           \
        __typeof__(&(function)) next = NEXT(function);          \
        const bool ended = end_recording_if_privileged_alone(); \
        const int result = next arguments;                      \
        if (ended)                                              \
            preload_begin_recording();                          \
        return result;                                          \
    }

CHANGE_IDS(setuid, (uid_t user), (user))
CHANGE_IDS(seteuid, (uid_t user), (user))
CHANGE_IDS(setreuid, (uid_t real, uid_t effective), (real, effective))
CHANGE_IDS(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
CHANGE_IDS(setgid, (gid_t group), (group))
CHANGE_IDS(setegid, (gid_t group), (group))
CHANGE_IDS(setregid, (gid_t real, gid_t effective), (real, effective))
CHANGE_IDS(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
CHANGE_IDS(setgroups, (size_t count, const gid_t *groups), (count, groups))
CHANGE_IDS(initgroups, (const char *user, gid_t group), (user, group))
