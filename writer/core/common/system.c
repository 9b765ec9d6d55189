#include "writer/core/common/system.h"

#include "writer/core/common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The bell's accesses are sequentially consistent: bell_ring() raises `rings` and then reads
 * `has_sleepers`, bell_wait() does the reverse, so at least one of them sees the other. */
uint32_t bell_count(struct bell *bell)
{
    return atomic_load(&bell->rings);
}

void bell_wait(struct bell *bell, uint32_t count, int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return;
    const struct timespec timeout = {timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND};
    atomic_store(&bell->has_sleepers, 1);
    system_call(SYS_futex, (long)&bell->rings, FUTEX_WAIT, count, (long)&timeout);
}

void bell_ring(struct bell *bell)
{
    atomic_fetch_add(&bell->rings, 1);
    if (atomic_load(&bell->has_sleepers) != 0 && atomic_exchange(&bell->has_sleepers, 0) != 0)
        system_call(SYS_futex, (long)&bell->rings, FUTEX_WAKE, INT_MAX, 0);
}

void block_outside_signals(sigset_t *before)
{
    sigset_t outside;
    sigfillset(&outside);
    sigdelset(&outside, SIGSEGV);
    sigdelset(&outside, SIGBUS);
    sigdelset(&outside, SIGSYS);
    sigdelset(&outside, SIGTRAP);
    /* The C library would leave that one out, and a sample may need a lock that the caller holds.
     */
    *(uint64_t *)&outside |= SAMPLE_SIGNAL_BIT;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&outside, (long)before, sizeof(uint64_t));
}

void restore_signals(const sigset_t *before)
{
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)before, 0, sizeof(uint64_t));
}

struct signal_action swap_signal_action(int number, const struct signal_action *action)
{
    struct signal_action before = {0};
    system_call(SYS_rt_sigaction, number, (long)action, (long)&before, sizeof before.mask);
    return before;
}

bool may_be_filtered(void)
{
    return system_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0) != 0;
}

int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *stack, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack != NULL)
        pthread_attr_setstack(&attributes, stack, stack_size);
    else if (stack_size != 0)
        pthread_attr_setstacksize(&attributes, stack_size);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}

/* The kernel copies the set before it refuses the operation. Sandboxes allow this call, since libc
 * cannot do without it. */
bool is_readable(const void *address)
{
    enum {
        NO_SUCH_OPERATION = -1,
        KERNEL_SIGNAL_SET_BYTES = 8,
    };
    return address != NULL && system_call(SYS_rt_sigprocmask, NO_SUCH_OPERATION, (long)address, 0,
                                          KERNEL_SIGNAL_SET_BYTES) == -EINVAL;
}

bool thread_is_gone(pid_t tid)
{
    return system_call(SYS_tgkill, getpid(), tid, 0, 0) == -ESRCH;
}

void *map_shared(void *address, size_t size, int descriptor, uint64_t offset)
{
    const int flags = MAP_SHARED | (address != NULL ? MAP_FIXED : 0);
    void *mapping = mmap(address, size, PROT_READ | PROT_WRITE, flags, descriptor, (off_t)offset);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, size, MADV_DONTFORK);
    madvise(mapping, size, MADV_RANDOM); /* else a first touch reads ahead through the whole ring */
    return mapping;
}

void detach_from_file(void *mapping, size_t size)
{
    /* If this fails the file stays mapped, which is as safe. */
    (void)mmap(mapping, size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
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

int64_t number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    if (found == NULL)
        return -1;
    char *end = NULL;
    const int64_t number = strtoll(found + strlen(key), &end, 10);
    return end == found + strlen(key) || number < 0 ? -1 : number;
}

const char *stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')'); /* which ends the name, field 2 */
    for (int field = 2; field < number && at != NULL; field++)
        at = strchr(at + 1, ' ');
    return at == NULL ? NULL : at + 1;
}

struct core_usage parse_schedstat(const char *text)
{
    char *rest = NULL;
    const int64_t cpu = strtoll(text, &rest, 10);
    const int64_t runnable = strtoll(rest, &rest, 10);
    /* A kernel that does not count gives zeros, even for the turns that the thread has had. */
    return strtoll(rest, NULL, 10) > 0 ? (struct core_usage){cpu, runnable}
                                       : (struct core_usage){-1, -1};
}

bool task_lives(int directory, const char *path)
{
    enum {
        FLAGS_FIELD = 9,
        IS_EXITING = 4 /* the kernel's PF_EXITING */
    };
    char file[32];
    char stat[256];
    stpcpy(stpcpy(file, path), "/stat");
    read_text_file(directory, file, stat, sizeof stat);
    const char *flags = stat_field(stat, FLAGS_FIELD);
    return flags != NULL && (strtoul(flags, NULL, 10) & IS_EXITING) == 0;
}

void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

static bool is_file(const struct stat *status, int descriptor)
{
    struct stat held;
    return fstat(descriptor, &held) == 0 && status->st_dev == held.st_dev &&
           status->st_ino == held.st_ino;
}

bool is_same_file(int descriptor, int other)
{
    struct stat status;
    return fstat(other, &status) == 0 && is_file(&status, descriptor);
}

void unlink_if_same(int directory, const char *name, int descriptor)
{
    struct stat named;
    if (fstatat(directory, name, &named, 0) == 0 && is_file(&named, descriptor))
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
