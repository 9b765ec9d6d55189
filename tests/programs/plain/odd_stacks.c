/* Allocates under frames of every shape. For each block it prints the size and the return addresses
 * that glibc's backtrace, and so libgcc's unwinder, finds above the allocating function. */
#include <execinfo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline))

enum {
    FIRST_SIZE = 100000,
    MAX_FRAMES = 1024,
    BUSY_ALLOCATIONS = 17000,
};
static void *volatile kept;
static volatile size_t unknown = 40;

static FRAME void allocate(void)
{
    static size_t size = FIRST_SIZE;
    static void *addresses[MAX_FRAMES];
    kept = malloc(++size);
    free(kept);
    const int count = backtrace(addresses, MAX_FRAMES);
    printf("%zu", size);
    for (int i = 1; i < count; i++)
        printf(" %p", addresses[i]);
    putchar('\n');
}

static void go(unsigned path);

static FRAME void plain(unsigned path)
{
    go(path);
    kept = NULL;
}

/* As large as plain(), so that only the return address tells the two apart. */
static FRAME void twin(unsigned path)
{
    go(path);
    kept = (void *)1;
}

static FRAME void variable_size(unsigned path)
{
    kept = __builtin_alloca(unknown * (path % 7 + 1));
    go(path);
    kept = NULL;
}

static FRAME void realigned(unsigned path)
{
    _Alignas(128) char aligned[200];
    kept = aligned;
    kept = __builtin_alloca(unknown);
    go(path);
    kept = NULL;
}

/* Each pair of bits chooses the next frame. */
static FRAME void go(unsigned path)
{
    static void (*const shapes[])(unsigned) = {plain, twin, variable_size, realigned};
    if (path == 0)
        allocate();
    else
        shapes[path % 4](path / 4);
    kept = NULL;
}

/* Allocates with the same stack pointer however deep it is called, and leaves the return addresses
 * of a deeper call where they were. Only its frame pointer tells the two apart. */
static FRAME void level(uintptr_t floor)
{
    kept = __builtin_alloca((uintptr_t)__builtin_frame_address(0) - floor);
    go(0);
    kept = NULL;
}

static FRAME void above_level(int depth, uintptr_t floor)
{
    volatile char room[256];
    room[0] = 0;
    if (depth == 0)
        level(floor);
    else
        above_level(depth - 1, floor);
    (void)room[0];
}

static FRAME void recurse(int depth)
{
    if (depth == 0)
        allocate();
    else
        recurse(depth - 1);
    kept = NULL;
}

static int compare(const void *a, const void *b)
{
    allocate();
    return *(const char *)a - *(const char *)b;
}

static void *run(void *unused)
{
    for (unsigned path = 0; path < 600; path++)
        go(path * 2654435761U >> 20);
    for (size_t depth = unknown / 8; depth-- > 0;)
        above_level((int)depth, (uintptr_t)__builtin_frame_address(0) - 8192);
    for (int depth = 490; depth < 530; depth++)
        recurse(depth % 2 == 0 ? depth : 1020 - depth);
    char letters[] = "passtrace";
    qsort(letters, sizeof letters, 1, compare);
    return unused;
}

int main(void)
{
    pthread_t thread;
    /* A thread that has allocated much looks up its frames in another way. */
    for (int i = 0; i < BUSY_ALLOCATIONS; i++)
        free(kept = malloc(1));
    run(NULL);
    return pthread_create(&thread, NULL, run, NULL) != 0 || pthread_join(thread, NULL) != 0;
}
