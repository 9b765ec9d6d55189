/* Input and output, polling, sleeping, and waiting for children and signals. */
#include "writer/preload/waits/calls.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

static long lacking(WORD_PARAMETERS)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    errno = ENOSYS;
    return -1;
}

blocking_function *find_blocking_function(void *_Atomic *cache, const char *symbol)
{
    void *found = next_definition_slow(cache, symbol);
    return found != NULL ? (blocking_function *)found : lacking;
}

long call_watched(WORD_PARAMETERS, blocking_function *next, const struct blocking_call *call,
                  int32_t holder)
{
    struct wait outer;
    wait_begin(call, holder, &outer);
    const long result = next(WORD_ARGUMENTS);
    wait_end(&outer);
    return result;
}

/* A fortified or a large-file form is shown under the name that the program's source has. */
#define WORKS_AS(symbol, name) BLOCKING(symbol, #name, true, true)
#define WORKS(symbol) WORKS_AS(symbol, symbol)
#define WORKS_64(symbol) WORKS(symbol) WORKS_AS(symbol##64, symbol)
#define TRANSFERS(symbol, name, flags) BLOCKING(symbol, #name, true, ((flags)&MSG_DONTWAIT) == 0)

/* clang-format off */
WORKS(read) WORKS_AS(__read_chk, read) WORKS(readv)
WORKS_64(pread) WORKS_AS(__pread_chk, pread) WORKS_AS(__pread64_chk, pread)
WORKS_64(preadv) WORKS(preadv2) WORKS_AS(preadv64v2, preadv2)
WORKS(write) WORKS(writev)
WORKS_64(pwrite) WORKS_64(pwritev) WORKS(pwritev2) WORKS_AS(pwritev64v2, pwritev2)
WORKS_64(sendfile) WORKS(splice) WORKS(copy_file_range) WORKS(eventfd_read)
WORKS(fsync) WORKS(fdatasync) WORKS(msync) WORKS(sync) WORKS(syncfs) WORKS(sync_file_range)

TRANSFERS(recv, recv, d) TRANSFERS(__recv_chk, recv, e)
TRANSFERS(recvfrom, recvfrom, d) TRANSFERS(recvmsg, recvmsg, c) TRANSFERS(recvmmsg, recvmmsg, d)
TRANSFERS(send, send, d) TRANSFERS(sendto, sendto, d)
TRANSFERS(sendmsg, sendmsg, c) TRANSFERS(sendmmsg, sendmmsg, d)
WORKS(accept) WORKS(accept4) WORKS(connect) WORKS(getaddrinfo)
WORKS(mq_receive) WORKS(mq_timedreceive) WORKS(msgrcv) WORKS(semop) WORKS(semtimedop)

SLEEPS_IF(poll, (int)c != 0) BLOCKING(__poll_chk, "poll", false, (int)c != 0)
SLEEPS_IF(epoll_wait, (int)d != 0) SLEEPS_IF(epoll_pwait, (int)d != 0)
/* Their timeouts are behind pointers that may be bad, so one of zero is told by its not sleeping. */
WORKS(ppoll) WORKS_AS(__ppoll_chk, ppoll) WORKS(select) WORKS(pselect) WORKS(epoll_pwait2)

SLEEPS_IF(flock, (b & (LOCK_NB | LOCK_UN)) == 0) SLEEPS(lockf) BLOCKING(lockf64, "lockf", false, true)
SLEEPS(sleep) SLEEPS(usleep) SLEEPS(nanosleep) SLEEPS(clock_nanosleep) SLEEPS(thrd_sleep)
SLEEPS(wait) SLEEPS_IF(waitpid, (c & WNOHANG) == 0) SLEEPS_IF(waitid, (d & WNOHANG) == 0)
SLEEPS_IF(wait3, (b & WNOHANG) == 0) SLEEPS_IF(wait4, (c & WNOHANG) == 0) SLEEPS(pclose)
SLEEPS(pause) SLEEPS(sigsuspend) SLEEPS(sigwait) SLEEPS(sigwaitinfo) SLEEPS(sigtimedwait)
    /* clang-format on */

    /* The one with a seventh argument. */
    DECLARE_NEXT(__recvfrom_chk);
HOOK long checked_recvfrom(WORD_PARAMETERS, long size) __asm__("__recvfrom_chk");

long checked_recvfrom(WORD_PARAMETERS, long size)
{
    static const struct blocking_call call = {"recvfrom", true};
    __typeof__(&checked_recvfrom) next =
        (__typeof__(next))next_definition(&next___recvfrom_chk, "__recvfrom_chk");
    if (!sees_waits())
        return next(WORD_ARGUMENTS, size);
    struct wait outer;
    wait_begin(&call, 0, &outer);
    const long result = next(WORD_ARGUMENTS, size);
    wait_end(&outer);
    return result;
}
