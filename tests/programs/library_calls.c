/* library_calls CASE: one use of the public calls each. Exits 1 if a call answers wrongly. */
#include <errno.h>
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                    \
    do {                                                    \
        if (!(condition)) {                                 \
            fprintf(stderr, "line %d: failed\n", __LINE__); \
            exit(1);                                        \
        }                                                   \
    } while (0)

static void span(const char *name)
{
    passtrace_begin(passtrace_intern(name));
    passtrace_end();
}

static void print_start(void)
{
    printf("%d\n", passtrace_start(NULL));
    span("work");
}

static void before_and_after(void)
{
    const passtrace_name early = passtrace_intern("early");
    CHECK(early != 0 && passtrace_intern("early") == early && passtrace_intern(NULL) == 0);
    passtrace_thread_name("named early");
    (passtrace_begin)(early);
    (passtrace_end)();
    CHECK(passtrace_flush() == 0 && passtrace_stop() == 0);
    for (int round = 0; round < 2; round++) {
        PASSTRACE_SCOPE("begun while stopped");
        CHECK(passtrace_start(NULL) == 0);
        CHECK(passtrace_start(NULL) == -EALREADY);
        passtrace_begin(early);
        passtrace_end();
        CHECK(passtrace_stop() == 0);
        span("unrecorded");
    }
}

static int leave_early(void)
{
    PASSTRACE_SCOPE("outer");
    for (int i = 0;; i++) {
        PASSTRACE_SCOPE("turn");
        passtrace_begin(passtrace_intern("left open"));
        if (i == 2)
            return (int)passtrace_depth();
    }
}

static void scopes(void)
{
    CHECK(passtrace_start(NULL) == 0);
    CHECK(leave_early() == 3 && passtrace_depth() == 0);
}

static void options(void)
{
    /* A caller from before the struct grew, whose later bytes are not its to set. */
    passtrace_options old = {offsetof(passtrace_options, on_full), "old.passtrace", .on_full = 99};
    CHECK(passtrace_start(&old) == 0 && passtrace_stop() == 0);
    old.size = sizeof old;
    CHECK(passtrace_start(&old) == -EINVAL);
    CHECK(passtrace_start(&(passtrace_options){.file = "no size"}) == -EINVAL);
}

static void many_names(void)
{
    CHECK(passtrace_start(NULL) == 0);
    for (int i = 0; i < 50000; i++) {
        char name[64];
        snprintf(name, sizeof name, "name number %d", i);
        span(name);
    }
    raise(SIGKILL);
}

static void *name_and_flush(void *unused)
{
    passtrace_thread_name("given");
    passtrace_flush();
    return unused;
}

static void die_after_a_thread(void)
{
    pthread_t thread;
    CHECK(passtrace_start(NULL) == 0);
    CHECK(pthread_create(&thread, NULL, name_and_flush, NULL) == 0);
    pthread_join(thread, NULL);
    raise(SIGKILL);
}

static void flush_then_wait(void)
{
    CHECK(passtrace_start(NULL) == 0);
    span("flushed");
    errno = EDOM;
    CHECK(passtrace_flush() == 0 && errno == EDOM);
    puts("ready");
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"start", print_start},         {"restart", before_and_after}, {"scopes", scopes},
        {"options", options},           {"names", many_names},         {"flush", flush_then_wait},
        {"thread", die_after_a_thread},
    };
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
