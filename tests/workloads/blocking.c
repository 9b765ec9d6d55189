/* blocking CALL COUNT: the CPU nanoseconds of one such call that does not have to wait. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DEPTH = 10 /* of the stacks, as in a server's event loop */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static FILE *zeros;
static volatile long sink;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

/* Two calls from two stacks, so that neither is the same as the last. */
static void transfer(void)
{
    char byte = 0;
    sink = write(ends[1], &byte, 1);
    sink = read(ends[0], &byte, 1);
}

static void get_byte(void)
{
    sink = getc(zeros);
}

static __attribute__((noinline)) void repeat(void (*volatile call)(void), long count, int depth)
{
    if (depth > 0)
        repeat(call, count, depth - 1);
    for (long i = 0; depth == 0 && i < count; i++)
        call();
    sink++;
}

static void *nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    /* With one thread, glibc would skip its atomic instructions. */
    pthread_t thread;
    if (argc != 3 || pipe(ends) != 0 || (zeros = fopen("/dev/zero", "r")) == NULL ||
        pthread_create(&thread, NULL, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 2;
    const long count = strtol(argv[2], NULL, 10);
    const clock_t start = clock();
    repeat(strcmp(argv[1], "mutex") == 0  ? lock
           : strcmp(argv[1], "pipe") == 0 ? transfer
                                          : get_byte,
           count, DEPTH);
    printf("%f\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count);
    return 0;
}
