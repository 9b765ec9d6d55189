/* Two processes, one with a second thread, that allocate through a wrapper inside nested spans.
 * It prints the clock time between two phases, as a log would. */
#include <passtrace.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void *volatile last;

#define ALLOCATING(name, call)                              \
    static __attribute__((noinline)) void name(size_t size) \
    {                                                       \
        call;                                               \
        __asm__ volatile("");                               \
    }

ALLOCATING(xmalloc, last = malloc(size))
ALLOCATING(new_node, xmalloc(size))
ALLOCATING(new_text, xmalloc(3 * size))
ALLOCATING(new_list, new_node(size); new_text(size))

static void phase(const char *name, size_t size)
{
    passtrace_begin(passtrace_intern(name));
    for (size_t round = 1; round <= 20; round++) {
        new_text(size + round);
        passtrace_begin(passtrace_intern("visit"));
        new_list(size * round);
        passtrace_begin(passtrace_intern("leaf"));
        new_node(round);
        passtrace_end();
        passtrace_end();
    }
    passtrace_end();
}

static void *work(void *unused)
{
    phase("worker", 7);
    return unused;
}

static void log_time(void)
{
    struct timespec now;
    usleep(30000);
    clock_gettime(CLOCK_REALTIME, &now);
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime(&now.tv_sec));
    printf("%s.%03ldZ\n", text, now.tv_nsec / 1000000);
    usleep(30000);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        phase("child", 11);
        return 0;
    }
    if (fork() == 0)
        _exit(execl(argv[0], argv[0], "second", NULL));
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    phase("parse", 100);
    pthread_join(thread, NULL);
    log_time();
    phase("emit", 1000);
    return 0;
}
