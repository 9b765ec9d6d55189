#include "writer/core/system.h"

#include "writer/core/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The bell's accesses are sequentially consistent: bell_ring() raises `rings` and then reads
 * `sleepers`, bell_wait() does the reverse, so at least one of them sees the other. */
uint32_t bell_count(struct bell *bell)
{
    return atomic_load(&bell->rings);
}

void bell_wait(struct bell *bell, uint32_t count, int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return;
    const struct timespec timeout = {timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND};
    atomic_fetch_add(&bell->sleepers, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, count, &timeout);
    atomic_fetch_sub(&bell->sleepers, 1);
}

void bell_ring(struct bell *bell)
{
    atomic_fetch_add(&bell->rings, 1);
    if (atomic_load(&bell->sleepers) > 0)
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void block_outside_signals(sigset_t *before)
{
    sigset_t outside;
    sigfillset(&outside);
    sigdelset(&outside, SIGSEGV);
    sigdelset(&outside, SIGBUS);
    sigdelset(&outside, SIGSYS);
    sigdelset(&outside, SIGTRAP);
    pthread_sigmask(SIG_BLOCK, &outside, before);
}

int start_quiet_thread(pthread_t *thread, void *(*run)(void *))
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

bool thread_is_gone(pid_t tid)
{
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
}

int leave_host_descriptors(void)
{
    if (syscall(SYS_close_range, 0U, UINT_MAX, CLOSE_RANGE_UNSHARE) != 0)
        return -errno;
    /* Fill the standard three, so that a stray message to one of them cannot land in a trace. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++) {
        if (syscall(SYS_openat, AT_FDCWD, "/", O_PATH) < 0)
            return -errno;
    }
    return 0;
}

size_t read_text(int descriptor, char *text, size_t capacity)
{
    const ssize_t got = descriptor < 0 ? 0 : pread(descriptor, text, capacity - 1, 0);
    const size_t size = got < 0 ? 0 : (size_t)got;
    text[size] = '\0';
    return size;
}

size_t read_text_file(int directory, const char *path, char *text, size_t capacity)
{
    const int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC);
    const size_t size = read_text(descriptor, text, capacity);
    if (descriptor >= 0)
        close(descriptor);
    return size;
}

void unlink_if_same(int directory, const char *name, int descriptor)
{
    struct stat named;
    struct stat held;
    if (fstatat(directory, name, &named, 0) == 0 && fstat(descriptor, &held) == 0 &&
        named.st_dev == held.st_dev && named.st_ino == held.st_ino)
        unlinkat(directory, name, 0);
}

int write_all_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return -errno;
        if (written == 0)
            return -EIO;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}
