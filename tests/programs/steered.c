/* Does what each line of its input says, and answers with its pid, so that a test can put
 * `passtrace ctl` between any two steps. */
#include "writer/passtrace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOTS = 10,
    BLOCK_BYTES = 1 << 20, /* larger than a window, so that it is always a sample */
};

static void *volatile slots[SLOTS];

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(long milliseconds)
{
    for (const double end = cpu_milliseconds() + (double)milliseconds; cpu_milliseconds() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

static void spans(long count)
{
    for (; count > 0; count--) {
        passtrace_begin(PASSTRACE_NAME("many"));
        passtrace_end();
    }
}

static void blocks(long count)
{
    for (; count > 0; count--) {
        void *volatile block = malloc(24);
        free(block);
    }
}

/* The child takes over the input. */
static void hand_over(void)
{
    if (fork() != 0) {
        wait(NULL);
        exit(0);
    }
}

static void obey(const char *verb, const char *word)
{
    const long number = strtol(word, NULL, 10);
    if (strcmp(verb, "begin") == 0)
        passtrace_begin(passtrace_intern(word));
    else if (strcmp(verb, "end") == 0)
        passtrace_end();
    else if (strcmp(verb, "request") == 0)
        passtrace_async_begin(PASSTRACE_NAME("request"), (uint64_t)number);
    else if (strcmp(verb, "reply") == 0)
        passtrace_async_end((uint64_t)number);
    else if (strcmp(verb, "fiber") == 0)
        passtrace_fiber_switch((uint64_t)number);
    else if (strcmp(verb, "take") == 0)
        slots[number] = realloc(slots[number], (size_t)BLOCK_BYTES * (size_t)(number + 1));
    else if (strcmp(verb, "free") == 0)
        free(slots[number]);
    else if (strcmp(verb, "spin") == 0)
        spin(number);
    else if (strcmp(verb, "sleep") == 0)
        usleep((useconds_t)number * 1000);
    else if (strcmp(verb, "spans") == 0)
        spans(number);
    else if (strcmp(verb, "blocks") == 0)
        blocks(number);
    else if (strcmp(verb, "fork") == 0)
        hand_over();
}

int main(void)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    for (char line[256]; fgets(line, sizeof line, stdin) != NULL;) {
        char *rest = line;
        for (char *step; (step = strsep(&rest, " \n")) != NULL;) {
            const char *verb = strsep(&step, ":");
            obey(verb, step != NULL ? step : "");
        }
        printf("%d\n", (int)getpid());
        fflush(stdout);
    }
    return 0;
}
