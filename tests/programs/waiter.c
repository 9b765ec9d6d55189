/* Blocks in known ways. Each planted wait prints "CALLER CALL NANOSECONDS", by its own clock. */
#include "tests/programs/cases.h"
#include "writer/passtrace.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <threads.h>

#define APART static __attribute__((noinline))

enum {
    PLANTED_MS = 50,
    LONG_SECONDS = 600,
};

static const struct timespec planted = {.tv_nsec = PLANTED_MS * 1000000L};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static mtx_t c11_mutex;
static sem_t semaphore;
static int ends[2];

static long long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void spin(long long ns)
{
    for (const long long end = now(CLOCK_THREAD_CPUTIME_ID) + ns;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        continue;
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void meet(void)
{
    pthread_barrier_wait(&barrier);
}

/* A helper does `before`, and `after` once the planted time has passed since the threads met. */
#define PLANT(name, call, before, blocks, after)                                     \
    static void *help_##name(void *unused)                                           \
    {                                                                                \
        before;                                                                      \
        meet();                                                                      \
        meet();                                                                      \
        nanosleep(&planted, NULL);                                                   \
        after;                                                                       \
        return unused;                                                               \
    }                                                                                \
    APART void name(void)                                                            \
    {                                                                                \
        const pthread_t helper = start(help_##name);                                 \
        meet();                                                                      \
        meet();                                                                      \
        passtrace_begin(passtrace_intern(#name));                                    \
        const long long began = now(CLOCK_MONOTONIC);                                \
        CHECK(blocks);                                                               \
        const long long took = now(CLOCK_MONOTONIC) - began;                         \
        passtrace_end();                                                             \
        printf("%s %s %lld\n", #name, call, took);                                   \
        CHECK(strcmp(call, "pthread_join") == 0 || pthread_join(helper, NULL) == 0); \
    }

#define NOTHING (void)0
#define SEND_LINE CHECK(write(ends[1], "x\n", 2) == 2)

static char line[8];
static FILE *stream;
static int poller;
static int locked_file[2];
static uint32_t futex_word;

/* clang-format off */
PLANT(on_mutex, "pthread_mutex_lock", pthread_mutex_lock(&mutex),
      pthread_mutex_lock(&mutex) == 0, pthread_mutex_unlock(&mutex))
PLANT(on_rwlock, "pthread_rwlock_rdlock", pthread_rwlock_wrlock(&rwlock),
      pthread_rwlock_rdlock(&rwlock) == 0, pthread_rwlock_unlock(&rwlock))
PLANT(on_c11_mutex, "mtx_lock", mtx_lock(&c11_mutex),
      mtx_lock(&c11_mutex) == thrd_success, mtx_unlock(&c11_mutex))
PLANT(on_condition, "pthread_cond_wait", NOTHING, pthread_cond_wait(&condition, &mutex) == 0,
      pthread_mutex_lock(&mutex); pthread_cond_signal(&condition); pthread_mutex_unlock(&mutex))
PLANT(on_semaphore, "sem_wait", NOTHING, sem_wait(&semaphore) == 0, sem_post(&semaphore))
PLANT(on_futex, "futex", NOTHING,
      syscall(SYS_futex, &futex_word, FUTEX_WAIT, 0, NULL) == 0 || errno == EAGAIN,
      futex_word = 1; syscall(SYS_futex, &futex_word, FUTEX_WAKE, 1))
PLANT(on_thread, "pthread_join", NOTHING, pthread_join(helper, NULL) == 0, NOTHING)
PLANT(on_read, "read", NOTHING, read(ends[0], line, sizeof line) == 2, SEND_LINE)
PLANT(on_recv, "recv", NOTHING, recv(ends[0], line, sizeof line, 0) == 2, SEND_LINE)
PLANT(on_fgets, "fgets", NOTHING, fgets(line, sizeof line, stream) != NULL, SEND_LINE)
PLANT(on_poll, "poll", NOTHING, poll(NULL, 0, PLANTED_MS) == 0, NOTHING)
PLANT(on_epoll, "epoll_wait", NOTHING,
      epoll_wait(poller, &(struct epoll_event){0}, 1, PLANTED_MS) == 0, NOTHING)
PLANT(on_flock, "flock", flock(locked_file[0], LOCK_EX),
      flock(locked_file[1], LOCK_EX) == 0, flock(locked_file[0], LOCK_UN))
PLANT(on_sleep, "nanosleep", NOTHING, nanosleep(&planted, NULL) == 0, NOTHING)
PLANT(on_fsync, "fsync", NOTHING, fsync(locked_file[0]) == 0, NOTHING)
/* clang-format on */

static void plant(void)
{
    CHECK(mtx_init(&c11_mutex, mtx_plain) == thrd_success && sem_init(&semaphore, 0, 0) == 0);
    stream = fdopen(ends[0], "r");
    poller = epoll_create1(0);
    for (int i = 0; i < 2; i++)
        locked_file[i] = open("locked", O_RDWR | O_CREAT, 0600);
    on_mutex(), on_rwlock(), on_c11_mutex(), on_condition(), on_semaphore(), on_futex();
    on_thread(), on_read(), on_recv(), on_fgets(), on_poll(), on_epoll(), on_flock();
    on_sleep(), on_fsync();
}

APART void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    meet();
    pthread_mutex_lock(second);
    abort();
}

APART void *backwards(void *unused)
{
    take_both(&other_mutex, &mutex);
    return unused;
}

APART void *idle(void *unused)
{
    CHECK(read(ends[0], line, 1) < 0);
    return unused;
}

/* Takes a snapshot for each byte of its input. */
static void *watch(void *unused)
{
    while (read(STDIN_FILENO, line, 1) == 1)
        CHECK(passtrace_snapshot("snapshot.passtrace") == 0 && write(STDOUT_FILENO, "\n", 1) == 1);
    return unused;
}

static void deadlock(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    spin(planted.tv_nsec);
    start(watch), start(idle), start(idle), start(idle), start(backwards);
    passtrace_begin(passtrace_intern("transfer"));
    take_both(&mutex, &other_mutex);
}

static void *spin_and_tell(void *unused)
{
    spin(2 * planted.tv_nsec);
    printf("%d %lld\n", gettid(), now(CLOCK_THREAD_CPUTIME_ID));
    return unused;
}

static void compute(void)
{
    pthread_join(start(spin_and_tell), NULL);
    spin_and_tell(NULL);
    fflush(stdout);
    execlp("true", "true", NULL);
}

/* Long calls that work, and do not wait. Prints how often it slept all the same, as in a fault. */
static void copy(void)
{
    const size_t size = 16 << 20;
    char *block = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    const int zeros = open("/dev/zero", O_RDONLY);
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < 20; i++)
        CHECK(read(zeros, block, size) > 0);
    getrusage(RUSAGE_THREAD, &after);
    printf("%ld\n", after.ru_nvcsw - before.ru_nvcsw);
}

APART void doze(int ms)
{
    CHECK(usleep((useconds_t)ms * 1000) == 0);
}

APART void often(void)
{
    doze(0);
    line[0] = 1;
}

APART void once(void)
{
    doze(PLANTED_MS);
    line[0] = 2;
}

/* The same call at the same depth, from another caller. */
static void same_depth(void)
{
    for (int i = 0; i < 200; i++)
        often();
    once();
    line[0] = 3;
}

APART void flicker(void)
{
    CHECK(write(ends[1], "x", 1) == 1);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1);
}

APART void *flicker_for_ever(void *unused)
{
    for (char byte = 1; byte != 0;) {
        flicker();
        CHECK(read(ends[0], &byte, 1) == 1);
    }
    return unused;
}

static void killed_in_passing(void)
{
    for (int i = 0; i < 8; i++)
        start(flicker_for_ever);
    doze(PLANTED_MS / 2);
    raise(SIGKILL);
}

static sigjmp_buf way_out;

static void jump(int number)
{
    siglongjmp(way_out, number);
}

static void nap(int number)
{
    (void)number;
    nanosleep(&planted, NULL);
}

static void interrupt_soon(void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 4 * PLANTED_MS * 1000L}, NULL);
}

static void *sleep_long(void *unused)
{
    meet();
    sleep(LONG_SECONDS);
    return unused;
}

/* Calls that do not return, or not at once. None of them is open at the end. */
static void leave(void)
{
    const pthread_t thread = start(sleep_long);
    meet();
    interrupt_soon(nap);
    CHECK(poll(NULL, 0, -1) == -1 && errno == EINTR);
    void *result = NULL;
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
    if (sigsetjmp(way_out, 1) == 0) {
        interrupt_soon(jump);
        pause();
    }
}

static void *die_holding(void *unused)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    return unused;
}

static void *take_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    CHECK(pthread_mutex_lock(&other_mutex) == 0 && pthread_mutex_unlock(&other_mutex) == 0);
    futex_word = 1;
    sem_wait(&semaphore);
    return unused;
}

static void make_mutex(int type, int robustness)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_init(&mutex, &attributes);
}

/* What POSIX promises of the hooked calls. */
static void results(void)
{
    make_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    CHECK(pthread_mutex_lock(&mutex) == 0);
    CHECK(pthread_mutex_lock(&mutex) == EDEADLK && pthread_mutex_unlock(&mutex) == 0);
    make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    for (int i = 0; i < 5; i++)
        CHECK(i < 2 ? pthread_mutex_lock(&mutex) == 0
                    : pthread_mutex_unlock(&mutex) == (i < 4 ? 0 : EPERM));
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_join(start(die_holding), NULL);
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_rdlock(&rwlock) == EDEADLK);

    void *result = NULL;
    sem_init(&semaphore, 0, 1);
    CHECK(pthread_join(start(take_when_cancelled), &result) == 0);
    CHECK(result == PTHREAD_CANCELED && futex_word == 1);

    errno = EDOM;
    CHECK(usleep(2000) == 0 && write(ends[1], "x", 1) == 1 && errno == EDOM);
    CHECK(read(-1, line, 1) == -1 && errno == EBADF);
}

static void say(int number)
{
    CHECK(number == SIGUSR1 || write(ends[1], "x", 1) == 1);
}

static size_t stack_used_by(int number)
{
    static char stack[1 << 17];
    memset(stack, 1, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(number, &(struct sigaction){.sa_handler = say, .sa_flags = SA_ONSTACK}, NULL);
    raise(number);
    size_t unused = 0;
    while (stack[unused] == 1)
        unused++;
    return sizeof stack - unused;
}

/* Prints how much more of its stack a handler needs if it writes. */
static void small_stack(void)
{
    const size_t without = stack_used_by(SIGUSR1);
    printf("%zu\n", stack_used_by(SIGUSR2) - without);
}

static volatile sig_atomic_t handled;

APART void allocate_in_handler(int number)
{
    (void)number;
    void *volatile block = malloc(1);
    free(block);
    handled++;
}

/* As PostgreSQL does: the handlers may allocate, since they only ever interrupt its loop. */
static void handlers_allocate(void)
{
    void *volatile first = malloc(1);
    free(first);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = allocate_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (handled < 1000)
        (void)!write(ends[0], "", 0);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", handled);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(plant),
        CASE(deadlock),
        CASE(compute),
        CASE(copy),
        CASE(leave),
        CASE(results),
        CASE(small_stack),
        CASE(same_depth),
        CASE(killed_in_passing),
        CASE(handlers_allocate),
    };
    passtrace_start(NULL);
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    return RUN_CASE(argc, argv, cases);
}
