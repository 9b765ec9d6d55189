/* host_threads CASE: what a host may do with its threads and signals while it is recorded. */
#include "tests/programs/host_spans.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

static passtrace_name handler_name;
static volatile sig_atomic_t handled;
static sigjmp_buf landing;

static void tick_every(long microseconds, void (*handler)(int))
{
    handler_name = passtrace_intern("handler");
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
    const struct timeval period = {.tv_usec = microseconds};
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

static void record_in_handler(int number)
{
    (void)number;
    passtrace_begin_detail(handler_name, "detail");
    passtrace_end();
    handled++;
}

static void interrupt_events(void)
{
    const passtrace_name name = passtrace_intern("work");
    long count = 0;
    tick_every(50, record_in_handler);
    for (errno = EDOM; handled < 300; count++) {
        passtrace_begin(name);
        passtrace_end();
        CHECK(*(volatile int *)&errno == EDOM);
    }
    tick_every(0, SIG_IGN);
    printf("%ld %d\n", count, handled);
}

static void jump_from_handler(int number)
{
    (void)number;
    handled++;
    siglongjmp(landing, 1);
}

static void jump_out_of_events(void)
{
    PASSTRACE_SCOPE("outer");
    const passtrace_name name = passtrace_intern("work");
    const unsigned depth = passtrace_depth();
    if (sigsetjmp(landing, 1) == 0)
        tick_every(50, jump_from_handler);
    passtrace_unwind(depth);
    while (handled < 300) {
        passtrace_begin(name);
        passtrace_end();
    }
    tick_every(0, SIG_IGN);
    spans("after", 7);
}

static void exit_in_handler(int number)
{
    exit(number);
}

static void exit_from_event(void)
{
    spans("before", 3);
    const passtrace_name name = passtrace_intern("work");
    tick_every(1000, exit_in_handler);
    for (;;)
        passtrace_mark(name);
}

/* A thread that took the signal would end the process. */
static void wait_for_signal(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    CHECK(kill(getpid(), SIGTERM) == 0 && passtrace_flush() == 0);
    CHECK(sigwaitinfo(&wanted, NULL) == SIGTERM);
}

static pthread_key_t key;

/* Comes back in every round of destructors, and so after the library's own. */
static void destroy_value(void *value)
{
    static _Thread_local int rounds;
    spans("thread destructor", 1);
    if (++rounds < 3)
        pthread_setspecific(key, value);
}

static void *set_value(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

static void thread_destructors(void)
{
    CHECK(pthread_key_create(&key, destroy_value) == 0);
    for (int i = 0; i < 10; i++)
        pthread_join(start_thread(set_value), NULL);
}

static atomic_int running;

static void *record_for_ever(void *unused)
{
    spans("started", 1);
    atomic_fetch_add(&running, 1);
    const passtrace_name name = passtrace_intern("endless");
    for (;;)
        (passtrace_mark)(name);
    return unused;
}

static void outlive_main(void)
{
    for (int i = 0; i < 3; i++)
        pthread_detach(start_thread(record_for_ever));
    while (atomic_load(&running) < 3)
        sched_yield();
}

static void *one_span(void *unused)
{
    spans("short", 1);
    return unused;
}

static void short_threads(void)
{
    for (int round = 0; round < 100000 / 4; round++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            threads[i] = start_thread(one_span);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    struct stat ring;
    CHECK(stat("t.passtrace.ring", &ring) == 0);
    printf("%lld\n", (long long)ring.st_size);
}

static pthread_t main_thread;

static void *outlast_main(void *unused)
{
    pthread_join(main_thread, NULL);
    spans("last thread", 2);
    printf("and last");
    return unused;
}

static void main_exits_first(void)
{
    printf("first ");
    main_thread = pthread_self();
    pthread_detach(start_thread(outlast_main));
    pthread_exit(NULL);
}

static void huge_detail(void)
{
    static char detail[1 << 20];
    memset(detail, 'x', sizeof detail - 1);
    for (int i = 0; i < 20; i++) {
        passtrace_begin_detail(passtrace_intern("huge"), detail);
        passtrace_end();
    }
}

static void unbalanced(void)
{
    passtrace_end();
    passtrace_end();
    PASSTRACE_SCOPE("outer");
    const unsigned depth = passtrace_depth();
    if (sigsetjmp(landing, 0) == 0) {
        passtrace_begin(passtrace_intern("skipped"));
        passtrace_begin(passtrace_intern("skipped too"));
        siglongjmp(landing, 1);
    }
    passtrace_unwind(depth);
    spans("after", 1);
}

__attribute__((constructor)) static void construct(void)
{
    CHECK(passtrace_start(NULL) == 0);
    spans("constructor", 1);
}

__attribute__((destructor)) static void destruct(void)
{
    spans("destructor", 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(interrupt_events), CASE(jump_out_of_events), CASE(exit_from_event),
        CASE(wait_for_signal),  CASE(thread_destructors), CASE(outlive_main),
        CASE(short_threads),    CASE(main_exits_first),   CASE(huge_detail),
        CASE(unbalanced),
    };
    return RUN_CASE(argc, argv, cases);
}
