/* syscall(), through which a host can do what the other hooks watch for. Any other call is passed
 * on by a jump, with its registers and stack untouched, since it may be a clone or a vfork. */
#include "writer/preload/preload.h"
#include "writer/preload/processes/endings.h"
#include "writer/preload/processes/exec.h"
#include "writer/preload/processes/sandbox.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/seccomp/seccomp.h"
#include "writer/preload/signals/hooks.h"
#include "writer/preload/waits/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

typedef long raw_call(long number, long a, long b, long c, long d, long e, long f);
raw_call direct_call, watched_call;

/* Not NULL, so that it is in .data: a crash handler may test all anonymous memory, .bss too, and
 * make calls meanwhile. Nor is it looked up on demand, which would read that memory. */
raw_call *next_raw_call = direct_call;

__attribute__((constructor)) static void find_next(void)
{
    static void *_Atomic found;
    if (next_definition(&found, "syscall") != NULL)
        next_raw_call = (raw_call *)found;
}

#define TEXT(number) #number
#define EACH_WATCHED(X)   \
    X(SYS_futex)          \
    X(SYS_rt_sigaction)   \
    X(SYS_rt_sigprocmask) \
    X(SYS_sigaltstack)    \
    X(SYS_execve)         \
    X(SYS_execveat)       \
    X(SYS_exit)           \
    X(SYS_exit_group)     \
    X(SYS_seccomp)        \
    X(SYS_prctl)          \
    X(SYS_unshare)        \
    X(SYS_setns) X(SYS_capset) X(SYS_setuid) X(SYS_setresuid) X(SYS_landlock_restrict_self)
#define FUNCTION(name, body)                                                            \
    ".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name \
    ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"

#ifdef __x86_64__
#define BRANCH_IF(number) "cmp $" TEXT(number) ", %edi\nje watched_call\n"
__asm__(FUNCTION("syscall", "endbr64\n" EACH_WATCHED(BRANCH_IF) "jmp *next_raw_call(%rip)\n"));
__asm__(".hidden direct_call\n" FUNCTION("direct_call", "endbr64\n"
                                                        "mov %rdi, %rax\n"
                                                        "mov %rsi, %rdi\n"
                                                        "mov %rdx, %rsi\n"
                                                        "mov %rcx, %rdx\n"
                                                        "mov %r8, %r10\n"
                                                        "mov %r9, %r8\n"
                                                        "mov 8(%rsp), %r9\n"
                                                        "syscall\n"
                                                        "mov %rax, %rdi\n"
                                                        "jmp result_with_errno\n"));
#else
#define BRANCH_IF(number) "cmp w0, " TEXT(number) "\nb.eq watched_call\n"
__asm__(FUNCTION("syscall",
                 "bti c\n" EACH_WATCHED(BRANCH_IF) "adrp x16, next_raw_call\n"
                                                   "ldr x16, [x16, :lo12:next_raw_call]\n"
                                                   "br x16\n"));
__asm__(".hidden direct_call\n" FUNCTION("direct_call", "bti c\n"
                                                        "mov w8, w0\n"
                                                        "mov x0, x1\n"
                                                        "mov x1, x2\n"
                                                        "mov x2, x3\n"
                                                        "mov x3, x4\n"
                                                        "mov x4, x5\n"
                                                        "mov x5, x6\n"
                                                        "svc 0\n"
                                                        "b result_with_errno\n"));
#endif

long result_with_errno(long result);

long result_with_errno(long result)
{
    enum {
        MAX_ERRNO = 4095
    };
    if (result >= 0 || result < -MAX_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

static int call_execve(const struct launch *launch, char *const *environment, void *unused)
{
    (void)unused;
    return (int)next_raw_call(SYS_execve, (long)launch->path, (long)launch->arguments,
                              (long)environment, 0, 0, 0);
}

static int call_execveat(const struct launch *launch, char *const *environment, void *unused)
{
    (void)unused;
    return (int)next_raw_call(SYS_execveat, launch->directory, (long)launch->path,
                              (long)launch->arguments, (long)environment, launch->flags, 0);
}

static long call_next(const struct seccomp_call *call)
{
    const long *given = call->arguments;
    const long result =
        next_raw_call(call->number, given[0], given[1], given[2], given[3], given[4], 0);
    if (result == 0)
        sandbox_follow(call->number, given[0]);
    return result;
}

static long call_futex(WORD_PARAMETERS)
{
    struct wait outer;
    wait_begin(&futex_call, 0, &outer);
    const long result = next_raw_call(SYS_futex, WORD_ARGUMENTS);
    wait_end(&outer);
    return result;
}

long watched_call(long number, long a, long b, long c, long d, long e, long f)
{
    struct launch launch;
    switch ((int)number) {
    case SYS_futex:
        return futex_may_block(b) && sees_waits() ? call_futex(a, b, c, d, e, f)
                                                  : next_raw_call(number, a, b, c, d, e, f);
    case SYS_execve:
        launch = launch_at(AT_FDCWD, (const char *)a, (char *const *)b, (char *const *)c, 0);
        return exec_launch(&launch, call_execve);
    case SYS_execveat:
        launch = launch_at((int)a, (const char *)b, (char *const *)c, (char *const *)d, (int)e);
        return exec_launch(&launch, call_execveat);
    case SYS_exit:
        endings_thread_exits((int)a);
        break;
    case SYS_exit_group:
        endings_process_exits((int)a);
        break;
    case SYS_rt_sigaction:
        sampling_watch_call((int)number, a, b);
        if (next_raw_call(number, a, b, c, d, e, f) != 0)
            return -1;
        signals_follow_raw_action((int)a, (struct signal_action *)c);
        return 0;
    case SYS_rt_sigprocmask:
    case SYS_sigaltstack:
        sampling_watch_call((int)number, a, b);
        break;
    case SYS_unshare:
        return sandbox_unshare((int)a);
    case SYS_setns:
        return sandbox_setns((int)a, (int)b);
    default:
        return seccomp_watch(&(struct seccomp_call){(int)number, {a, b, c, d, e}}, call_next);
    }
    return next_raw_call(number, a, b, c, d, e, f);
}
