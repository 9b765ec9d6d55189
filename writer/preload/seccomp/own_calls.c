#include "writer/preload/seccomp/own_calls.h"

#include <linux/fs.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* The fields of a row. */
#define NEEDS(name) .number = SYS_##name
#define TRIES(name) .number = SYS_##name, .may_fail = true
#define WITH(index, known) .knows_argument = true, .argument = (index), .value = (known)

enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                   CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID
};

/* test_seccomp.py records under a filter that kills for any other. An argument is given
 * for the calls that common filters judge by it. */
const struct own_call own_calls[] = {
    /* Events, stacks and memory. */
    {NEEDS(clock_gettime)},
    {NEEDS(clock_nanosleep)},
    {NEEDS(futex)},
    {NEEDS(getpid)},
    {NEEDS(getppid)},
    {NEEDS(gettid)},
    {NEEDS(rt_sigprocmask)},
    {NEEDS(restart_syscall)},
    {TRIES(sigaltstack)},
    {TRIES(sched_yield)},
    {TRIES(tgkill)},
    {TRIES(getrandom)},
    {TRIES(getrusage)},
    {TRIES(uname)},
    {NEEDS(brk)},
    {NEEDS(mmap), WITH(2, PROT_NONE)},
    {NEEDS(mmap), WITH(2, PROT_READ)},
    {NEEDS(mmap), WITH(2, PROT_READ | PROT_WRITE)},
    {NEEDS(mremap)},
    {NEEDS(munmap)},
    {NEEDS(madvise)},
    {TRIES(mprotect)},
    {TRIES(munlock)},
    {TRIES(prlimit64)},
    {TRIES(prctl), WITH(0, PR_GET_NAME)},

    /* Reaching the collector. */
    {TRIES(socket), WITH(0, AF_UNIX)},
    {TRIES(connect)},
    {TRIES(setsockopt)},
    {TRIES(sendmsg)},
    {TRIES(recvmsg)},

    /* Looking at a program before it starts, and at the ids. */
    {NEEDS(faccessat)},
    {TRIES(fgetxattr)},
    {TRIES(fstatfs)},
    {NEEDS(geteuid)},
    {TRIES(getresuid)},
    {TRIES(getresgid)},
    {TRIES(prctl), WITH(0, PR_GET_NO_NEW_PRIVS)},
    {TRIES(prctl), WITH(0, PR_GET_SECCOMP)},

    /* A drain thread, which also takes over from a collector that was killed. */
    {TRIES(clone3)},
    {TRIES(clone), WITH(0, THREAD_FLAGS)},
    {TRIES(close_range)},
    {NEEDS(exit)},
    {NEEDS(rseq)},
    {NEEDS(rt_sigaction)},
    {NEEDS(rt_sigreturn)},
    {NEEDS(set_robust_list)},
    {TRIES(prctl), WITH(0, PR_SET_NAME)},

    /* Following a setuid. Other calls that give something up only repeat the host's own. */
    {TRIES(prctl), WITH(0, PR_GET_SECUREBITS)},
    {TRIES(prctl), WITH(0, PR_SET_KEEPCAPS)},
    {TRIES(rt_tgsigqueueinfo)},

    /* Files. */
    {NEEDS(openat)},
    {NEEDS(close)},
    {NEEDS(read)},
    {NEEDS(pread64)},
    {NEEDS(write)},
    {NEEDS(pwrite64)},
    {NEEDS(lseek)},
    {NEEDS(fstat)},
    {NEEDS(newfstatat)},
    {NEEDS(fcntl)},
    {NEEDS(flock)},
    {NEEDS(ftruncate)},
    {NEEDS(fallocate)},
    {NEEDS(sendfile)},
    {NEEDS(getcwd)},
    {NEEDS(getdents64)},
    {NEEDS(readlinkat)},
    {NEEDS(symlinkat)},
    {TRIES(renameat)},
    {NEEDS(unlinkat)},
    {TRIES(mkdirat)},
    {TRIES(dup3)},
    {TRIES(ioctl), WITH(1, (uint32_t)FS_IOC_GETFLAGS)},
    {TRIES(ioctl), WITH(1, FS_IOC_SETFLAGS)},
#ifdef __x86_64__
    {NEEDS(access)},
    {NEEDS(poll)},
    {NEEDS(readlink)},
    {NEEDS(unlink)},
#else
    {NEEDS(ppoll)},
#endif
};

const size_t own_call_count = sizeof own_calls / sizeof *own_calls;

const struct own_call sampling_calls[] = {
    {TRIES(timer_create)},    {NEEDS(timer_settime)}, {NEEDS(timer_delete)},
    {TRIES(rt_sigtimedwait)}, {NEEDS(sigaltstack)},
};

const size_t sampling_call_count = sizeof sampling_calls / sizeof *sampling_calls;
