/* Maps memory in the way that its argument names. test_mappings.py has the figures. */
#include "tests/programs/cases.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define USABLE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define SEPARATE __attribute__((noinline))

static SEPARATE char *first(void *address, size_t size, int protection, int flags)
{
    char *pages = mmap(address, size, protection, ANONYMOUS | flags, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static SEPARATE void second(void *address, size_t size)
{
    CHECK(mmap64(address, size, USABLE, ANONYMOUS | MAP_FIXED, -1, 0) == address);
}

static SEPARATE char *remap(void *address, size_t old_size, size_t size, int flags, void *target)
{
    char *pages = mremap(address, old_size, size, flags, target);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static SEPARATE void protect(void *address, size_t size, int protection)
{
    CHECK(mprotect(address, size, protection) == 0);
}

static void *map_file(void *address, size_t size, int flags)
{
    const int file = open("/proc/self/exe", O_RDONLY);
    void *pages = mmap(address, size, PROT_READ, MAP_PRIVATE | flags, file, 0);
    CHECK(pages != MAP_FAILED && close(file) == 0);
    return pages;
}

static void partial(void)
{
    char *pages = first(NULL, 16 * MIB - 1, USABLE, 0);
    CHECK(munmap(pages, MIB) == 0 && munmap(pages + 15 * MIB, MIB - 1) == 0);
    CHECK(munmap(pages + 4 * MIB, 2 * MIB) == 0);
}

static void across(void)
{
    char *pages = first(NULL, 16 * MIB, USABLE, 0);
    second(pages + 4 * MIB, 4 * MIB);
    second(pages + 8 * MIB, 4 * MIB);
    CHECK(munmap(pages + 3 * MIB, 6 * MIB) == 0);
    map_file(pages + 15 * MIB, MIB, MAP_FIXED);
}

static void moves(void)
{
    char *room = first(NULL, 32 * MIB, PROT_NONE, 0);
    second(room, MIB);
    char *pages = remap(first(NULL, 2 * MIB, USABLE, 0), 2 * MIB, 8 * MIB, MREMAP_MAYMOVE, NULL);
    pages = remap(pages, 8 * MIB, 5 * MIB, 0, NULL);
    remap(pages, 5 * MIB, 5 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, room);
    remap(map_file(NULL, MIB, 0), MIB, 64 * MIB, MREMAP_MAYMOVE, NULL);
}

static void reservations(void)
{
    char *room = first(NULL, 4096 * MIB, PROT_NONE, MAP_NORESERVE);
    first(NULL, 1024 * MIB, USABLE, MAP_NORESERVE);
    protect(room, 4 * MIB, USABLE);
    protect(room, 6 * MIB, PROT_READ);
    second(room + 64 * MIB, 3 * MIB);
    protect(room, MIB, PROT_NONE);
    first(room + 64 * MIB, MIB, PROT_NONE, MAP_FIXED);
    protect(map_file(NULL, MIB, 0), MIB, USABLE);
}

static SEPARATE void breaks(void)
{
    char *start = sbrk(3 << 20);
    CHECK(brk(start + 5 * MIB) == 0 && sbrk(-(1 << 20)) == start + 5 * MIB);
    CHECK(brk(start + 2 * MIB) == 0 && sbrk(0) == start + 2 * MIB);
}

static void failures(void)
{
    errno = EDOM;
    char *pages = first(NULL, MIB, USABLE, 0);
    CHECK(munmap(first(NULL, MIB, USABLE, 0), MIB) == 0 && errno == EDOM);
    CHECK(mmap(NULL, 0, USABLE, ANONYMOUS, -1, 0) == MAP_FAILED && errno == EINVAL);
    CHECK(munmap(pages + 1, MIB) == -1 && errno == EINVAL);
    CHECK(mprotect(pages + 1, MIB, PROT_NONE) == -1 && errno == EINVAL);
    CHECK(mremap(pages, MIB, 0, 0) == MAP_FAILED && errno == EINVAL);
    CHECK((intptr_t)sbrk(INTPTR_MAX) == -1 && errno == ENOMEM);
}

static void *churn(void *unused)
{
    for (int i = 0; i < 500; i++) {
        char *pages = remap(first(NULL, MIB, USABLE, 0), MIB, 2 * MIB, MREMAP_MAYMOVE, NULL);
        CHECK(munmap(pages, 2 * MIB) == 0);
    }
    first(NULL, MIB, USABLE, 0);
    return unused;
}

static void long_run(void)
{
    char *early = first(NULL, 8 * MIB, USABLE, 0);
    for (size_t i = 0; i < 100000; i++)
        CHECK(munmap(first(NULL, (1 + i * i % 251) << 12, USABLE, 0), (1 + i * i % 251) << 12) ==
              0);
    second(early, 2 * MIB);
    CHECK(munmap(early + 2 * MIB, 6 * MIB) == 0);
}

static void threads(void)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&all[i], NULL, churn, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(all[i], NULL) == 0);
}

static sem_t is_stopped;

static void stand_still(int signal)
{
    (void)signal;
    sem_post(&is_stopped);
    for (;;)
        pause();
}

/* Each call has a new stack, so this thread is often inside the recorder's lock. */
static SEPARATE void branch(unsigned path, unsigned depth)
{
    void *volatile kept = NULL;
    if (depth == 0) {
        kept = malloc(1);
    } else if (path % 2 == 0) {
        branch(path / 2, depth - 1);
        kept = NULL;
    } else {
        branch(path / 2, depth - 1);
        __asm__ volatile("nop");
    }
    free(kept);
}

static void *make_stacks(void *unused)
{
    for (unsigned path = 0; path < UINT32_MAX; path++) {
        if (path == 100)
            sem_post(&is_stopped);
        branch(path, 100);
    }
    return unused;
}

static void stopped_world(void)
{
    pthread_t thread;
    signal(SIGUSR1, stand_still);
    CHECK(sem_init(&is_stopped, 0, 0) == 0);
    CHECK(pthread_create(&thread, NULL, make_stacks, NULL) == 0 && sem_wait(&is_stopped) == 0);
    CHECK(pthread_kill(thread, SIGUSR1) == 0 && sem_wait(&is_stopped) == 0);
    first(NULL, MIB, USABLE, 0);
    raise(SIGKILL);
}

static void unmap_at_exit(void *pages)
{
    munmap(pages, MIB);
}

static void *keep_for_thread(void *key)
{
    CHECK(pthread_setspecific(*(pthread_key_t *)key, first(NULL, MIB, USABLE, 0)) == 0);
    return NULL;
}

static void tail_call(void)
{
    pthread_key_t key;
    pthread_t thread;
    CHECK(pthread_key_create(&key, unmap_at_exit) == 0);
    CHECK(pthread_create(&thread, NULL, keep_for_thread, &key) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void child(void)
{
    char *pages = first(NULL, 4 * MIB, USABLE, 0);
    const pid_t forked = fork();
    if (forked == 0) {
        second(pages, MIB);
        CHECK(munmap(pages + MIB, 3 * MIB) == 0);
        exit(0);
    }
    await_success(forked);
}

static void *volatile block;

static SEPARATE void allocate(size_t size)
{
    block = malloc(size);
    memset(block, 1, size);
}

static void blocks(void)
{
    for (int i = 0; i < 20; i++) {
        allocate(4 * MIB);
        free(block);
    }
}

static void mixed(void)
{
    blocks();
    memset(first(NULL, 32 * MIB, USABLE, 0), 1, 32 * MIB);
    allocate(8 * MIB);
    static char in_no_heap[16 * MIB];
    block = memset(in_no_heap, 1, sizeof in_no_heap);
}

static volatile sig_atomic_t signals_handled;

static void map_in_handler(int signal)
{
    (void)signal;
    CHECK(munmap(first(NULL, MIB, USABLE, 0), MIB) == 0);
    signals_handled++;
}

static void handlers(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = map_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals_handled < 300) {
        allocate(100);
        free(block);
        CHECK(munmap(first(NULL, MIB, USABLE, 0), MIB) == 0);
    }
    signal(SIGALRM, SIG_IGN);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(partial),  CASE(across),   CASE(moves),         CASE(reservations), CASE(breaks),
        CASE(failures), CASE(threads),  CASE(long_run),      CASE(child),        CASE(blocks),
        CASE(mixed),    CASE(handlers), CASE(stopped_world), CASE(tail_call)};
    return RUN_CASE(argc, argv, cases);
}
