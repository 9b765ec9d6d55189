/* The rings under real threads, through the public calls. CI also runs this under TSan. */
#include "tests/unit/support/script.h"
#include "tests/unit/support/trace_fixture.h"

#include <errno.h>
#include <passtrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SMALLEST_RING = 64 << 10,
    MAX_SEEN = 2048
};

struct player {
    pthread_t thread;
    uint64_t seed;
    uint64_t steps;
};

static void *play(void *argument)
{
    const struct player *player = argument;
    struct script script = script_start(player->seed);
    script_name_thread(player->seed);
    script_play(&script, player->steps);
    return NULL;
}

static void play_on_threads(uint64_t first_seed, uint64_t steps)
{
    struct player players[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        players[i] = (struct player){.seed = first_seed + i, .steps = steps};
        assert_int_equal(pthread_create(&players[i].thread, NULL, play, &players[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(players[i].thread, NULL);
}

static void start(const char *file, int on_full)
{
    const passtrace_options options = {
        .size = sizeof options, .file = file, .on_full = on_full, .ring_size = SMALLEST_RING};
    assert_int_equal(passtrace_start(&options), 0);
}

struct follower {
    struct script script;
    int64_t time;
    unsigned depth;
    int open[SCRIPT_MAX_DEPTH]; /* as the reader tells them; -1 for a lost one */
};

struct tally {
    unsigned threads;
    uint64_t kept;
    uint64_t in_gaps;
    uint64_t dropped;
};

static void follow(struct follower *follower, const struct trace_reader *reader,
                   const struct trace_event *event, struct tally *tally)
{
    assert_true(event->time >= follower->time);
    follower->time = event->time;
    if (event->type == TRACE_BEGIN)
        follower->open[follower->depth++] = script_name_number(reader, event->name);
    follower->depth -= event->type == TRACE_END;

    if (event->record.kind == RECORD_GAP) {
        for (int64_t i = 0; i < event->record.values[GAP_EVENTS]; i++)
            script_next(&follower->script);
        tally->in_gaps += (uint64_t)event->record.values[GAP_EVENTS];
    } else if (event->flags == 0) {
        const struct step step = script_next(&follower->script);
        assert_true(step_matches(&step, reader, event));
        assert_int_equal(follower->depth, follower->script.depth);
        for (unsigned i = 0; i < follower->depth; i++)
            assert_true(follower->open[i] == -1 ||
                        follower->open[i] == (int)follower->script.open[i]);
        tally->kept++;
    }
}

/* Every thread must have played `steps` of its script, less what its gaps account for. */
static struct tally check_trace(const char *path, uint64_t steps)
{
    struct trace_reader *reader = open_trace(path);
    struct follower *followers = calloc(MAX_SEEN, sizeof *followers);
    struct tally tally = {0};
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;) {
        assert_in_range(event->thread, 0, MAX_SEEN - 1);
        struct follower *follower = &followers[event->thread];
        if (event->type == TRACE_THREAD_START) {
            follower->script = script_start(seed_of_thread(reader, event));
            tally.threads++;
        } else if (event->type == TRACE_THREAD_END) {
            assert_int_equal(follower->script.steps, steps);
            assert_int_equal(follower->depth, 0);
        } else {
            follow(follower, reader, event, &tally);
        }
    }
    assert_false(has_damage(reader));
    assert_int_equal(trace_process(reader)->ending, ENDING_STOPPED);
    tally.dropped = problem_count(reader, "ring_full");
    free(followers);
    trace_close(reader);
    return tally;
}

static void blocking_keeps_every_event(void **state)
{
    (void)state;
    start("t", PASSTRACE_ON_FULL_BLOCK);
    play_on_threads(1, 100000);
    assert_int_equal(passtrace_stop(), 0);
    assert_int_equal(access("t.ring", F_OK), -1);

    const struct tally tally = check_trace("t", 100000);
    assert_int_equal(tally.threads, THREADS);
    assert_int_equal(tally.kept, THREADS * 100000);
    assert_int_equal(tally.dropped, 0);
}

static void dropping_counts_every_event_and_keeps_parents(void **state)
{
    (void)state;
    /* Overload is a matter of scheduling, so go on until there was some. */
    uint64_t dropped = 0;
    for (uint64_t round = 0; dropped == 0 && round < 100; round++) {
        start("t", PASSTRACE_ON_FULL_DROP);
        play_on_threads(10 * round + 1, 200000);
        assert_int_equal(passtrace_stop(), 0);
        const struct tally tally = check_trace("t", 200000);
        assert_int_equal(tally.kept + tally.dropped, THREADS * 200000);
        assert_int_equal(tally.in_gaps, tally.dropped);
        dropped = tally.dropped;
        unlink("t");
    }
    assert_true(dropped > 0);
}

static void short_threads_share_a_few_rings(void **state)
{
    (void)state;
    enum {
        ROUNDS = 250
    };
    start("t", PASSTRACE_ON_FULL_BLOCK);
    for (uint64_t round = 0; round < ROUNDS; round++)
        play_on_threads(THREADS * round + 1, 50);
    struct stat ring;
    assert_int_equal(stat("t.ring", &ring), 0);
    assert_in_range(ring.st_size, 0, ROUNDS * THREADS / 10 * SMALLEST_RING);
    assert_int_equal(passtrace_stop(), 0);
    assert_int_equal(check_trace("t", 50).kept, ROUNDS * THREADS * 50);
}

/* A stop swaps blank pages in under running threads. The kernel does that atomically, but TSan
 * takes it for a plain write. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:detach_from_file";
}

static atomic_bool finished;

static void *record_until_finished(void *unused)
{
    for (unsigned i = 0; !atomic_load(&finished); i++) {
        char text[16];
        snprintf(text, sizeof text, "name %u", i % 5000);
        PASSTRACE_SCOPE("outer");
        passtrace_mark(passtrace_intern(text));
    }
    return unused;
}

static void stop_and_start_are_safe_under_running_threads(void **state)
{
    (void)state;
    enum {
        ROUNDS = 20
    };
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, record_until_finished, NULL), 0);
    for (unsigned round = 0; round < ROUNDS; round++) {
        start("t.passtrace", round % 2 == 0 ? PASSTRACE_ON_FULL_BLOCK : PASSTRACE_ON_FULL_DROP);
        assert_int_equal(passtrace_start(NULL), -EALREADY);
        assert_int_equal(passtrace_flush(), 0);
        assert_int_equal(passtrace_stop(), 0);
    }
    atomic_store(&finished, true);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    for (unsigned round = 0; round < ROUNDS; round++) {
        char path[32];
        snprintf(path, sizeof path, round == 0 ? "t.passtrace" : "t-%u.passtrace", round);
        struct trace_reader *reader = open_trace(path);
        for (const struct trace_event *event; (event = trace_next(reader)) != NULL;) {
            if (event->record.kind == RECORD_MARK)
                assert_memory_equal(trace_name(reader, event->name), "name ", 5);
        }
        assert_false(has_damage(reader));
        trace_close(reader);
    }
}

int main(void)
{
    script_intern_names();
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(blocking_keeps_every_event),
        SCRATCH_TEST(dropping_counts_every_event_and_keeps_parents),
        SCRATCH_TEST(short_threads_share_a_few_rings),
        SCRATCH_TEST(stop_and_start_are_safe_under_running_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
