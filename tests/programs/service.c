/* service COMMAND...: a long-running program, steered by its arguments, in order.
 *   N              serves N requests, numbered on from the last, inside the span "serve"
 *   snapshot=FILE  prints what passtrace_snapshot returns
 *   grow=MIB       allocates and touches that much
 *   churn=N        replaces the oldest of 500 sampled blocks of 1,000 bytes, N times
 *   leak=N         adds N such blocks for good
 *   open=N         opens that many descriptors
 *   wait           prints "ready" and reads a line
 *   flush          flushes, after which there has been a heartbeat
 *   kill           dies */
#include <passtrace.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sem_t idle;
static void *volatile kept;

static void *sleep_in_a_span(void *unused)
{
    passtrace_thread_name("sleeper");
    passtrace_begin_detail(passtrace_intern("sleep"), "since the start");
    sem_post(&idle);
    pause();
    return unused;
}

static void serve(long count)
{
    static long number;
    const passtrace_name request = passtrace_intern("request");
    for (long i = 0; i < count; i++) {
        char detail[48];
        number++;
        snprintf(detail, sizeof detail, "%ld %lx", number,
                 (unsigned long)number * 0x9E3779B97F4A7C15U);
        passtrace_begin_detail(request, detail);
        passtrace_end();
    }
    passtrace_count(passtrace_intern("served"), count);
}

static void sample(const char *function, uintptr_t address)
{
    const passtrace_frame frame = {.function = passtrace_intern(function)};
    const passtrace_sample block = {sizeof block, (const void *)address, 1000, 1, &frame, 1};
    passtrace_heap_sample_alloc(passtrace_heap_create("cache", 0), &block);
}

/* Addresses never come again, and compress badly. */
static uintptr_t address_of(uintptr_t number)
{
    return (number * number * 0x9E3779B97F4A7C15U >> 40 << 24) + number;
}

static void churn(long count)
{
    static uintptr_t number;
    for (long i = 0; i < count; i++) {
        if (++number > 500)
            passtrace_heap_sample_free(passtrace_heap_create("cache", 0),
                                       (const void *)address_of(number - 500));
        sample("churn", address_of(number));
    }
}

static void obey(const char *command)
{
    if (strncmp(command, "snapshot=", 9) == 0) {
        printf("%d\n", passtrace_snapshot(command + 9));
    } else if (strncmp(command, "grow=", 5) == 0) {
        const size_t size = strtoul(command + 5, NULL, 10) << 20;
        kept = malloc(size);
        memset(kept, 1, size);
    } else if (strncmp(command, "churn=", 6) == 0) {
        churn(strtol(command + 6, NULL, 10));
    } else if (strncmp(command, "leak=", 5) == 0) {
        static uintptr_t leaked;
        for (long left = strtol(command + 5, NULL, 10); left > 0; left--)
            sample("leak", ++leaked << 50);
    } else if (strncmp(command, "open=", 5) == 0) {
        for (long left = strtol(command + 5, NULL, 10); left > 0 && dup(0) >= 0;)
            left--;
    } else if (strcmp(command, "wait") == 0) {
        puts("ready");
        fflush(stdout);
        getchar();
    } else if (strcmp(command, "flush") == 0) {
        passtrace_flush();
    } else if (strcmp(command, "kill") == 0) {
        fflush(stdout);
        raise(SIGKILL);
    } else {
        serve(strtol(command, NULL, 10));
    }
}

int main(int argc, char **argv)
{
    pthread_t sleeper;
    if (passtrace_label("version", "old") != 0 || passtrace_start(NULL) != 0 ||
        passtrace_label("version", "1.2") != 0 || sem_init(&idle, 0, 0) != 0 ||
        pthread_create(&sleeper, NULL, sleep_in_a_span, NULL) != 0)
        return 1;
    sem_wait(&idle);
    passtrace_begin_detail(passtrace_intern("serve"), "port 80");
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    passtrace_end();
    return 0;
}
