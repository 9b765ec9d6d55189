/* kill_test [KILLS [SEED]]: kills a recording process at random moments, and checks that every call
 * which had returned is read back, once and in order. */
#include "format/chunk.h"
#include "format/read/ring/fold.h"
#include "tests/unit/support/replay.h"
#include "tests/unit/support/trace_fixture.h"

#include <inttypes.h>
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 64 << 10,
    SMALLEST_BUDGET = 256 << 10,
    MAX_STEPS = 400000,   /* of a thread, which then waits for its death */
    LATEST_KILL = 250000, /* in steps of all threads: a few laps of the smallest budget */
    MAX_ADRIFT = 1000,    /* one step in 32 is an allocation */
    POLL_MICROSECONDS = 50,
    DEADLINE_SECONDS = 60,
};

/* Shared with the victim. */
static struct progress {
    struct {
        _Alignas(64) _Atomic uint64_t steps;
    } threads[REPLAY_THREADS];
    _Atomic bool wants_snapshot;
} * progress;

static uint64_t kills = 32;
static uint64_t random_state = 1;
static uint64_t first_seed;
static pid_t victim;

static void *play(void *argument)
{
    const uintptr_t number = (uintptr_t)argument;
    struct script script = script_start(first_seed + number);
    script_name_thread(first_seed + number);
    while (script.steps < MAX_STEPS) {
        script_play(&script, 1);
        /* Release: pairs with the load in steps_of(), so a counted step is in its ring. */
        atomic_store_explicit(&progress->threads[number].steps, script.steps, memory_order_release);
    }
    for (;;)
        pause();
    return NULL;
}

static _Noreturn void be_victim(uint64_t max_size)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const passtrace_options options = {.size = sizeof options,
                                       .file = "t",
                                       .on_full = PASSTRACE_ON_FULL_BLOCK,
                                       .ring_size = SMALLEST_RING,
                                       .max_size = max_size};
    if (passtrace_start(&options) != 0)
        _exit(1);
    for (uintptr_t i = 0; i < REPLAY_THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, play, (void *)i) != 0)
            _exit(1);
    }
    for (;; usleep(1000)) {
        if (atomic_load(&progress->wants_snapshot)) {
            if (passtrace_snapshot("snapshot") != 0)
                _exit(1);
            atomic_store(&progress->wants_snapshot, false);
        }
    }
}

static uint64_t steps_of(unsigned thread)
{
    return atomic_load(&progress->threads[thread].steps);
}

static void poll_victim(void)
{
    assert_int_equal(waitpid(victim, NULL, WNOHANG), 0);
    usleep(POLL_MICROSECONDS);
}

/* Returns at a random moment of the victim's life; one in four is early. */
static void start_victim(uint64_t max_size)
{
    alarm(DEADLINE_SECONDS);
    memset(progress, 0, sizeof *progress);
    first_seed = 1 + random_next(&random_state) % 1000000;
    victim = fork();
    assert_true(victim >= 0);
    if (victim == 0)
        be_victim(max_size);
    const uint64_t latest = random_next(&random_state) % 4 == 0 ? 100 : LATEST_KILL;
    const uint64_t wanted = 1 + random_next(&random_state) % latest;
    for (uint64_t total = 0; total < wanted;) {
        poll_victim();
        total = 0;
        for (unsigned i = 0; i < REPLAY_THREADS; i++)
            total += steps_of(i);
    }
}

static void kill_victim(void)
{
    if (victim > 0 && waitpid(victim, NULL, WNOHANG) == 0) {
        kill(victim, SIGKILL);
        waitpid(victim, NULL, 0);
    }
    victim = 0;
}

static const char *const files[MAX_TRACE_FILES] = {"t",   "t.1", "t.2", "t.3",
                                                   "t.4", "t.5", "t.6", "t.7"};

static void remove_files(void)
{
    for (unsigned i = 0; i < MAX_TRACE_FILES; i++)
        unlink(files[i]);
    unlink("t.ring");
    unlink("snapshot");
}

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* Each thread is one run, from its start unless rotated, to between `least` and its latest call. */
static struct replay check(const char *path, const uint64_t *least, enum ending ending)
{
    const struct replay replay = replay_trace(path, first_seed);
    assert_int_equal(replay.ending, ending);
    const char *clock = getenv("PASSTRACE_CLOCK");
    if (clock != NULL && strcmp(clock, "monotonic") == 0)
        assert_int_equal(replay.process_flags & PROCESS_CYCLE_COUNTER, 0);
    assert_true(!replay.is_rotated || (replay.process_flags & PROCESS_FLIGHT_RECORDER) != 0);
    for (unsigned i = 0; i < REPLAY_THREADS; i++) {
        const struct replayed_thread *thread = &replay.threads[i];
        assert_int_equal(thread->gaps, 0);
        /* A thread that was long off the CPU has little or nothing left in the window. */
        if (replay.is_rotated && thread->script.steps == 0)
            assert_in_range(thread->kept, 0, MAX_ADRIFT);
        else
            assert_in_range(thread->script.steps, least[i], steps_of(i) + 1);
    }
    return replay;
}

static void note_progress(uint64_t steps[REPLAY_THREADS])
{
    for (unsigned i = 0; i < REPLAY_THREADS; i++)
        steps[i] = steps_of(i);
}

static void check_unchanged(const struct replay *before, const uint64_t *least)
{
    const struct replay after = check("t", least, ENDING_DIED);
    for (unsigned i = 0; i < REPLAY_THREADS; i++)
        assert_int_equal(after.threads[i].kept, before->threads[i].kept);
}

static void fold(void)
{
    uint64_t recovered = 0;
    struct error error = {""};
    if (trace_fold("t", NULL, &recovered, &error) != FOLD_DONE)
        fail_msg("not folded: %s", error.message);
    assert_int_equal(access("t.ring", F_OK), -1);
}

/* Leaves the files as a fold does that is killed at a random byte of its append. */
static void fold_partly(void)
{
    off_t sizes[MAX_TRACE_FILES];
    for (unsigned i = 0; i < MAX_TRACE_FILES; i++)
        sizes[i] = size_of(files[i]);
    assert_int_equal(link("t.ring", "kept"), 0);
    fold();
    assert_int_equal(rename("kept", "t.ring"), 0);
    for (unsigned i = 0; i < MAX_TRACE_FILES; i++) {
        const off_t added = size_of(files[i]) - sizes[i];
        if (added > 0) {
            const off_t written = (off_t)(random_next(&random_state) % (uint64_t)(added + 1));
            assert_int_equal(truncate(files[i], sizes[i] + written), 0);
        }
    }
}

static void kill_and_recover(uint64_t max_size)
{
    uint64_t rotated = 0;
    uint64_t recovered = 0;
    for (uint64_t round = 0; round < (kills + 1) / 2; round++) {
        start_victim(max_size);
        kill_victim();
        uint64_t returned[REPLAY_THREADS];
        note_progress(returned);
        const struct replay killed = check("t", returned, ENDING_DIED);
        if (round % 2 == 0) {
            fold_partly();
            check_unchanged(&killed, returned);
        }
        fold();
        check_unchanged(&killed, returned);
        rotated += killed.is_rotated;
        recovered += killed.recovered_events;
        remove_files();
    }
    print_message("%" PRIu64 " kills, %" PRIu64 " after rotation, %" PRIu64 " events from rings\n",
                  (kills + 1) / 2, rotated, recovered);
    assert_true(recovered > 0);
    assert_true(max_size == 0 || rotated > 0);
}

static void a_kill_loses_nothing(void **state)
{
    (void)state;
    kill_and_recover(0);
}

static void a_kill_loses_nothing_of_a_flight_recorders_window(void **state)
{
    (void)state;
    kill_and_recover(SMALLEST_BUDGET);
}

static void read_while_running(uint64_t max_size)
{
    for (uint64_t round = 0; round < kills / 10; round++) {
        start_victim(max_size);
        uint64_t returned[REPLAY_THREADS];
        note_progress(returned);
        /* A flight recorder may reuse any file while it is read, so gaps are no fault there. */
        if (max_size == 0)
            check("t", returned, ENDING_RUNNING);
        else
            assert_int_equal(replay_trace("t", first_seed).ending, ENDING_RUNNING);

        note_progress(returned);
        atomic_store(&progress->wants_snapshot, true);
        while (atomic_load(&progress->wants_snapshot))
            poll_victim();
        kill_victim();
        check("snapshot", returned, ENDING_RUNNING);
        remove_files();
    }
}

static void a_running_trace_and_its_snapshot_are_whole(void **state)
{
    (void)state;
    read_while_running(0);
}

static void a_running_flight_recorder_and_its_snapshot_are_sound(void **state)
{
    (void)state;
    read_while_running(SMALLEST_BUDGET);
}

static int clean_up(void **state)
{
    kill_victim();
    return leave_scratch_directory(state);
}

#define KILL_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch_directory, clean_up)

int main(int argc, char **argv)
{
    if (argc > 1)
        kills = strtoull(argv[1], NULL, 10);
    if (argc > 2)
        random_state = strtoull(argv[2], NULL, 10);
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        return 1;
    script_intern_names();
    const struct CMUnitTest tests[] = {
        KILL_TEST(a_kill_loses_nothing),
        KILL_TEST(a_kill_loses_nothing_of_a_flight_recorders_window),
        KILL_TEST(a_running_trace_and_its_snapshot_are_whole),
        KILL_TEST(a_running_flight_recorder_and_its_snapshot_are_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
