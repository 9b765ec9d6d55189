/* Fails the writer's first call of a kind, then its second, and so on until a run meets no fault.
 * The linker sends the static library's calls here (WRAPPED in mk/test.mk). */
#include "tests/unit/support/replay.h"
#include "tests/unit/support/trace_fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEPS = 6000, /* more than a ring holds */
    EMITTED = STEPS * REPLAY_THREADS,
    FIRST_SEED = 1,
    LATE_NAMES = 100, /* of 1 KiB: the ring file's log must grow */
    DEADLINE_SECONDS = 30,
};

enum call {
    CALL_NONE,
    CALL_WRITE,
    CALL_MAP,
    CALL_FALLOCATE,
    CALL_OPEN,
    CALL_THREAD,
};

struct fault {
    enum call call;
    unsigned number; /* from 1 */
    bool lasts;
    uint64_t max_size;
};

static struct fault armed; /* only in the host */

/* Shared with the host. */
static struct outcome {
    _Atomic unsigned calls;
    int start;
    int snapshot;
    int stop;
} * outcome;

static bool fails(enum call call, int error)
{
    if (call != armed.call)
        return false;
    const unsigned number = atomic_fetch_add(&outcome->calls, 1) + 1;
    if (number < armed.number || (number > armed.number && !armed.lasts))
        return false;
    errno = error;
    return true;
}

#define WRAP(type, name, parameters, arguments, call, error, failure)    \
    type __real_##name parameters;                                       \
    type __wrap_##name parameters;                                       \
    type __wrap_##name parameters                                        \
    {                                                                    \
        return fails(call, error) ? (failure) : __real_##name arguments; \
    }

/* A failed write leaves half of its bytes behind, as on a disk that fills up. */
WRAP(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t at), (file, bytes, size, at),
     CALL_WRITE, ENOSPC, (__real_pwrite(file, bytes, size / 2, at), -1))
WRAP(ssize_t, sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size),
     CALL_WRITE, ENOSPC, -1)
WRAP(int, ftruncate, (int file, off_t size), (file, size), CALL_WRITE, EIO, -1)
WRAP(void *, mmap, (void *address, size_t size, int access, int flags, int file, off_t at),
     (address, size, access, flags, file, at), CALL_MAP, ENOMEM, MAP_FAILED)
WRAP(int, posix_fallocate, (int file, off_t at, off_t size), (file, at, size), CALL_FALLOCATE,
     ENOSPC, ENOSPC)
WRAP(int, openat, (int directory, const char *path, int flags, mode_t mode),
     (directory, path, flags, mode), CALL_OPEN, EMFILE, -1)
WRAP(int, flock, (int file, int operation), (file, operation), CALL_OPEN, ENOLCK, -1)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument), CALL_THREAD, EAGAIN, EAGAIN)

static void *play(void *seed)
{
    struct script script = script_start((uintptr_t)seed);
    script_name_thread((uintptr_t)seed);
    script_play(&script, STEPS);
    return NULL;
}

static _Noreturn void be_host(struct fault fault)
{
    /* cmocka's handlers would turn a crash into a second test run. */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGILL, SIG_DFL);
    alarm(DEADLINE_SECONDS);
    armed = fault;
    const passtrace_options options = {.size = sizeof options,
                                       .file = "t",
                                       .on_full = PASSTRACE_ON_FULL_BLOCK,
                                       .ring_size = 64 << 10,
                                       .max_size = fault.max_size};
    setenv("PASSTRACE_TRIGGER", "*>1h,after=1h", true);
    outcome->start = passtrace_start(&options);
    pthread_t threads[REPLAY_THREADS];
    for (uintptr_t i = 0; i < REPLAY_THREADS; i++) {
        if (__real_pthread_create(&threads[i], NULL, play, (void *)(FIRST_SEED + i)) != 0)
            _exit(1);
    }
    for (unsigned i = 0; i < LATE_NAMES; i++) {
        char text[1025];
        snprintf(text, sizeof text, "%1024u", i);
        passtrace_intern(text);
    }
    for (unsigned i = 0; i < REPLAY_THREADS; i++)
        pthread_join(threads[i], NULL);
    passtrace_trigger(0);
    outcome->snapshot = passtrace_snapshot("snapshot");
    outcome->stop = passtrace_stop();
    _exit(0);
}

/* What is wrong with the account that a trace gives of the host's events, or NULL. */
static const char *audit(const char *path, bool has_error)
{
    struct error error;
    struct trace_reader *reader = trace_open(path, &error);
    if (reader == NULL)
        return has_error ? NULL : "nothing can be read, and no call said so";
    uint64_t kept = 0;
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;)
        kept += event->type != TRACE_THREAD_START && event->type != TRACE_THREAD_END &&
                event->flags == 0 && event->record.kind != RECORD_GAP;
    const uint64_t unwritten = problem_count(reader, "write_failed");
    const uint64_t counted =
        unwritten + problem_count(reader, "no_ring") + problem_count(reader, "ring_full");
    /* On a full disk a flight recorder gives up its oldest file, and says so. */
    const bool made_room = problem_count(reader, "rotated") > 0;
    trace_close(reader);
    if (kept > EMITTED || (kept + counted < EMITTED && !made_room))
        return "kept and counted events do not cover the emitted ones";
    if (unwritten > 0 && outcome->stop == 0)
        return "passtrace_stop hid a failed write";
    return NULL;
}

static const char *audit_trigger(void)
{
    if (access(".t.snapshot-1.passtrace.part", F_OK) == 0)
        return "a triggered snapshot left half a file";
    if (access("t.snapshot-1.passtrace", F_OK) == 0)
        return audit("t.snapshot-1.passtrace", outcome->stop != 0);
    struct error error;
    struct trace_reader *reader = trace_open("t", &error);
    const bool is_counted = reader != NULL && trace_process(reader)->skipped[SKIPPED_FAILED] > 0;
    if (reader != NULL)
        trace_close(reader);
    return is_counted || outcome->stop != 0 ? NULL : "a triggered snapshot was lost in silence";
}

static const char *judge(int status)
{
    if (status != 0)
        return WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "the host hung"
                                                                  : "the host died";
    if (outcome->start != 0)
        return access("t", F_OK) == 0 || access("t.ring", F_OK) == 0 ? "a failed start left files"
                                                                     : NULL;
    if (outcome->snapshot != 0 && access("snapshot", F_OK) == 0)
        return "a failed snapshot left its file";
    const char *fault = audit("t", false);
    if (fault == NULL)
        fault = audit_trigger();
    return fault == NULL && outcome->snapshot == 0 ? audit("snapshot", outcome->stop != 0) : fault;
}

/* False once the fault comes too late to be met. */
static bool run(struct fault fault)
{
    void *directory = NULL;
    assert_int_equal(enter_scratch_directory(&directory), 0);
    memset(outcome, 0, sizeof *outcome);
    const pid_t host = fork();
    if (host == 0)
        be_host(fault);
    int status = 0;
    assert_int_equal(waitpid(host, &status, 0), host);
    const char *wrong = judge(status);
    if (wrong != NULL)
        fail_msg("%s: call %u failed %s; see %s", wrong, fault.number,
                 fault.lasts ? "for good" : "once", (const char *)directory);

    const bool was_met = atomic_load(&outcome->calls) >= fault.number;
    if (!was_met) {
        assert_int_equal(outcome->start | outcome->snapshot | outcome->stop, 0);
        const struct replay replay = replay_trace("t", FIRST_SEED);
        for (unsigned i = 0; i < REPLAY_THREADS; i++)
            assert_int_equal(replay.threads[i].kept, STEPS);
    }
    assert_int_equal(leave_scratch_directory(&directory), 0);
    return was_met;
}

static void sweep(void **state)
{
    for (int lasts = 0; lasts < 2; lasts++) {
        struct fault fault = *(const struct fault *)*state;
        fault.lasts = lasts;
        for (fault.number = 1; run(fault);)
            fault.number++;
        assert_true(fault.number > 1);
    }
}

#define SWEEP(title, ...)                                                    \
    {                                                                        \
        .name = #title, .test_func = sweep, .initial_state = &(struct fault) \
        {                                                                    \
            __VA_ARGS__                                                      \
        }                                                                    \
    }

int main(void)
{
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return 1;
    script_intern_names();
    const struct CMUnitTest tests[] = {
        SWEEP(writes, .call = CALL_WRITE),
        SWEEP(mappings, .call = CALL_MAP),
        SWEEP(reservations_of_disk, .call = CALL_FALLOCATE),
        SWEEP(opens, .call = CALL_OPEN),
        SWEEP(thread_creations, .call = CALL_THREAD),
        SWEEP(writes_of_a_flight_recorder, .call = CALL_WRITE, .max_size = 256 << 10),
        SWEEP(opens_of_a_flight_recorder, .call = CALL_OPEN, .max_size = 256 << 10),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
