/* host_process CASE: what a host may do to its process while it is recorded. */
#include "tests/programs/host_spans.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MANY = 50000, /* spans that lap the smallest ring many times */
    NOBODY = 65534,
    CROWD = 256, /* threads in each generation: together, more than a process has lanes */
    GENERATIONS = 17,
};

static void fork_in_spans(void)
{
    PASSTRACE_SCOPE("outer");
    passtrace_begin(passtrace_intern("inner"));
    const pid_t child = fork();
    CHECK(passtrace_depth() == 2);
    spans(child == 0 ? "child" : "parent", child == 0 ? MANY : 3);
    passtrace_end();
    if (child != 0)
        await_success(child);
}

static atomic_bool forks_are_done;

static void *intern_and_record(void *unused)
{
    for (int i = 0; !atomic_load(&forks_are_done); i = (i + 1) % 20000) {
        char name[32];
        snprintf(name, sizeof name, "busy %d", i);
        spans(name, 1);
        if (i % 100 == 0)
            passtrace_flush();
    }
    return unused;
}

static void fork_with_threads(void)
{
    const pthread_t threads[] = {start_thread(intern_and_record), start_thread(intern_and_record)};
    for (int i = 0; i < 20; i++) {
        const pid_t child = fork();
        if (child == 0) {
            spans("child", 5);
            _exit(passtrace_stop());
        }
        await_success(child);
    }
    atomic_store(&forks_are_done, true);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void fork_without_handlers(void)
{
    spans("parent", 1);
    const pid_t child = _Fork();
    spans(child == 0 ? "child" : "parent", MANY);
    if (child != 0)
        await_success(child);
}

static void *record_first(void *unused)
{
    CHECK(passtrace_start(&(passtrace_options){sizeof(passtrace_options), .file = "child"}) == 0);
    spans("child", 1);
    return unused;
}

/* The thread that forked still has its parent's lane in mind when another begins to record. */
static void thread_after_bare_fork(void)
{
    const passtrace_name name = passtrace_intern("child");
    spans("parent", 1);
    const pid_t child = _Fork();
    if (child != 0) {
        await_success(child);
        return;
    }
    CHECK(pthread_join(start_thread(record_first), NULL) == 0);
    passtrace_begin(name);
    passtrace_end();
}

static pthread_barrier_t all_record;

static void *record_in_crowd(void *unused)
{
    spans("crowd", 1);
    pthread_barrier_wait(&all_record);
    return unused;
}

/* Each child takes its parent's place, as in a server that restarts itself. */
static void chain_of_bare_forks(void)
{
    for (int generation = 0; generation < GENERATIONS; generation++) {
        CHECK(pthread_barrier_init(&all_record, NULL, CROWD) == 0);
        pthread_t threads[CROWD];
        for (int i = 0; i < CROWD; i++)
            threads[i] = start_thread(record_in_crowd);
        for (int i = 0; i < CROWD; i++)
            CHECK(pthread_join(threads[i], NULL) == 0);
        const pid_t child = _Fork();
        if (child != 0) {
            CHECK(passtrace_stop() == 0);
            await_success(child);
            return;
        }
        CHECK(passtrace_start(NULL) == 0);
    }
}

/* As many programs do when exec has failed. That uses up the parent's exit handlers. */
static void exit_in_vfork(void)
{
    spans("before", 1);
    /* NOLINTBEGIN(*vfork*,*Vfork*) */
    const pid_t child = vfork();
    if (child == 0)
        exit(0);
    /* NOLINTEND(*vfork*,*Vfork*) */
    await_success(child);
    spans("after", MANY);
}

static void mark_in_vfork(void)
{
    const passtrace_name name = passtrace_intern("borrowed");
    /* NOLINTBEGIN(*vfork*,*Vfork*): shells do call malloc here */
    const pid_t child = vfork();
    if (child == 0) {
        passtrace_mark(name);
        _exit(0);
    }
    /* NOLINTEND(*vfork*,*Vfork*) */
    await_success(child);
}

/* The vfork child's is the first event: of a forked process, and of a thread. */
static void vfork_first(void)
{
    const pid_t child = fork();
    mark_in_vfork();
    spans(child == 0 ? "child" : "parent", MANY);
    if (child != 0)
        await_success(child);
}

static void become_daemon(void)
{
    spans("parent", 2);
    CHECK(daemon(0, 1) == 0);
    spans("daemon", 3);
}

static void execute(void)
{
    spans("before", 3);
    execl("/proc/self/exe", "host_process", "exit_at_once", NULL);
}

static void exit_at_once(void)
{
    spans("after", 4);
    _exit(0);
}

static void abort_in_span(void)
{
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    spans("before", 3);
    PASSTRACE_SCOPE("fatal");
    abort();
}

static void *more_spans(void *unused)
{
    spans("thread", MANY);
    return unused;
}

/* A new thread makes the ring file grow. */
static void go_on_recording(void)
{
    spans("main", MANY);
    pthread_join(start_thread(more_spans), NULL);
    CHECK(passtrace_flush() == 0);
}

static void close_everything(void)
{
    closefrom(0);
    for (int expected = 0; expected < 64; expected++)
        CHECK(open("mine", O_RDWR | O_CREAT, 0600) == expected);
    go_on_recording();
}

static void change_directory(void)
{
    CHECK(chdir("elsewhere") == 0);
    go_on_recording();
    const pid_t child = fork();
    if (child == 0)
        spans("child", 1);
    else
        await_success(child);
}

static void drop_privileges(void)
{
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    go_on_recording();
}

static void print_recording(void)
{
    printf("%d %d\n", PASSTRACE_RECORDING(), getuid() != geteuid());
}

/* Far more than fits, as details that do not compress. */
static void overflow_disk(void)
{
    const passtrace_name name = passtrace_intern("noise");
    uint64_t random = 1;
    for (int i = 0; i < 20000; i++) {
        char detail[201] = "";
        for (size_t at = 0; at + 1 < sizeof detail; at++) {
            random = random * 6364136223846793005U + 1;
            detail[at] = (char)('0' + (random >> 58));
        }
        passtrace_begin_detail(name, detail);
        passtrace_end();
    }
    pthread_join(start_thread(more_spans), NULL);
    printf("%d\n", passtrace_stop());
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(fork_in_spans),          CASE(fork_with_threads),   CASE(fork_without_handlers),
        CASE(thread_after_bare_fork), CASE(chain_of_bare_forks), CASE(vfork_first),
        CASE(exit_in_vfork),          CASE(become_daemon),       CASE(execute),
        CASE(exit_at_once),           CASE(abort_in_span),       CASE(close_everything),
        CASE(change_directory),       CASE(drop_privileges),     CASE(print_recording),
        CASE(overflow_disk),
    };
    CHECK(passtrace_start(NULL) == 0);
    return RUN_CASE(argc, argv, cases);
}
