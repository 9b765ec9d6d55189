#include "writer/preload/seccomp/seccomp.h"

#include "writer/core/notices.h"
#include "writer/core/producer.h"
#include "writer/library/keeper.h"
#include "writer/preload/preload.h"
#include "writer/preload/processes/limits.h"
#include "writer/preload/processes/sandbox.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/seccomp/filter.h"
#include "writer/preload/seccomp/own_calls.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef long next_function(const struct seccomp_call *);

enum {
    /* Where both calls have their program; seccomp has its flags before that. */
    FLAGS_ARGUMENT = 1,
    PROGRAM_ARGUMENT = 2,
};

static _Atomic int harmful_filters; /* installed, or about to be */
static THREAD_LOCAL bool is_confined_vfork;

bool seccomp_has_confined(void)
{
    return is_confined_vfork || atomic_load(&harmful_filters) > 0;
}

void seccomp_confine_vfork(void)
{
    is_confined_vfork = true;
}

bool seccomp_leave_vfork(void)
{
    const bool was_confined = is_confined_vfork;
    is_confined_vfork = false;
    return was_confined;
}

static long mode_of(const struct seccomp_call *call)
{
    const long *given = call->arguments;
    if (call->number != SYS_prctl && call->number != SYS_seccomp)
        return SECCOMP_MODE_DISABLED;
    if (call->number == SYS_prctl)
        return (int)given[0] == PR_SET_SECCOMP ? given[1] : SECCOMP_MODE_DISABLED;
    if ((int)given[0] == SECCOMP_SET_MODE_FILTER)
        return SECCOMP_MODE_FILTER;
    /* libseccomp tests for the call by asking for strict mode with a flag, which is refused. */
    return (int)given[0] == SECCOMP_SET_MODE_STRICT && (int)given[1] == 0 && given[2] == 0
               ? SECCOMP_MODE_STRICT
               : SECCOMP_MODE_DISABLED;
}

/* The kernel checks the flags, the length and the privilege before it reads the instructions. So
 * the same call with those at a bad address gets as far as EFAULT only if the rest is in order. */
static bool is_refused(const struct seccomp_call *call, next_function *next)
{
    const struct sock_fprog *program = (const struct sock_fprog *)call->arguments[PROGRAM_ARGUMENT];
    if (!is_readable(program) || !is_readable(program->filter))
        return true;
    const struct sock_fprog unreadable = {program->len, (struct sock_filter *)UINTPTR_MAX};
    struct seccomp_call probe = *call;
    probe.arguments[PROGRAM_ARGUMENT] = (long)&unreadable;
    return (next(&probe) < 0 && errno != EFAULT) || !filter_stays_in_bounds(program);
}

static bool allows(const struct seccomp_call *call, const struct own_call *calls, size_t count)
{
    const struct sock_fprog *program = (const struct sock_fprog *)call->arguments[PROGRAM_ARGUMENT];
    for (size_t i = 0; i < count; i++) {
        if (!filter_allows(program, &calls[i]))
            return false;
    }
    return true;
}

static bool has_flag(const struct seccomp_call *call, unsigned long flag)
{
    return call->number == SYS_seccomp &&
           ((unsigned long)call->arguments[FLAGS_ARGUMENT] & flag) != 0;
}

/* With TSYNC, a failure may be a thread's id. With a listener, success is a descriptor. */
static bool has_worked(const struct seccomp_call *call, long result)
{
    return result == 0 || (result > 0 && has_flag(call, SECCOMP_FILTER_FLAG_NEW_LISTENER));
}

static void end_recording(void)
{
    lifecycle_end_recording();
    keeper_wait();
}

static long install_harmless(const struct seccomp_call *call, next_function *next)
{
    const bool reaches_all_threads = has_flag(call, SECCOMP_FILTER_FLAG_TSYNC);
    if (reaches_all_threads || !lifecycle_is_preloaded() || !lifecycle_has_thread() ||
        !recording_is_ours())
        return next(call);
    /* The drain thread must not be a way round the filter. A new one inherits it. */
    end_recording();
    const long result = next(call);
    preload_begin_recording();
    return result;
}

static long install_harmful(const struct seccomp_call *call, next_function *next)
{
    if (lifecycle_is_preloaded()) {
        producer_join(); /* a forked child may have no trace yet to hold the notice */
        notices_tell(NOTICE_SECCOMP, NULL, getpid(), 0);
    }
    if (recording_is_borrowed()) {
        const long result = next(call);
        is_confined_vfork = has_worked(call, result);
        return result;
    }
    atomic_fetch_add(&harmful_filters, 1);
    atomic_store(&preload_state, PRELOAD_IDLE);
    end_recording();
    const long result = next(call);
    if (!has_worked(call, result) && atomic_fetch_sub(&harmful_filters, 1) == 1 &&
        lifecycle_is_preloaded())
        preload_begin_recording();
    return result;
}

long seccomp_watch(const struct seccomp_call *call, next_function *next)
{
    if (call->number == SYS_prctl)
        limits_watch_prctl(call->arguments[0], call->arguments[1]);
    const long mode = mode_of(call);
    if ((mode != SECCOMP_MODE_FILTER && mode != SECCOMP_MODE_STRICT) || seccomp_has_confined())
        return next(call);
    const int saved_errno = errno;
    preload_start();
    /* Strict mode cannot follow a filter. */
    const bool fails = mode == SECCOMP_MODE_FILTER ? is_refused(call, next)
                                                   : prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
    errno = saved_errno;
    if (fails)
        return next(call);
    if (mode != SECCOMP_MODE_FILTER || !allows(call, own_calls, own_call_count))
        return install_harmful(call, next);
    if (!allows(call, sampling_calls, sampling_call_count))
        sampling_give_way(NOTICE_SAMPLING_FILTERED);
    return install_harmless(call, next);
}

DECLARE_NEXT(prctl);

static long call_prctl(const struct seccomp_call *call)
{
    const long *given = call->arguments;
    const int result = NEXT(prctl)((int)given[0], given[1], given[2], given[3], given[4]);
    if (result == 0)
        sandbox_follow(SYS_prctl, given[0]);
    return result;
}

HOOK int prctl(int option, ...)
{
    struct seccomp_call call = {SYS_prctl, {option}};
    va_list rest;
    va_start(rest, option);
    for (size_t i = 1; i < sizeof call.arguments / sizeof *call.arguments; i++)
        call.arguments[i] = va_arg(rest, long);
    va_end(rest);
    return (int)seccomp_watch(&call, call_prctl);
}
