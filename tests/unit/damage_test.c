/* Damage costs only the chunks that it touches, and is always reported. */
#include "format/read/ring/fold.h"
#include "format/ring.h"
#include "tests/unit/support/crafted.h"
#include "tests/unit/support/replay.h"
#include "tests/unit/support/trace_fixture.h"
#include "tests/unit/support/well_formed.h"

#include <fcntl.h>
#include <passtrace.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEPS = 150, /* in the trace, and as many again in the ring */
    SEED = 1,
};

static const struct crafted_shape small = {.event_chunks = 4, .max_events = 25, .max_text = 20};

static unsigned chunk_at(const struct crafted *crafted, size_t offset)
{
    unsigned chunk = 0;
    while (crafted->chunk_ends[chunk] <= offset)
        chunk++;
    return chunk;
}

static void expect_only(const struct crafted *crafted, uint64_t chunks)
{
    struct trace_reader *reader = open_trace("t");
    expect_crafted_events(crafted, reader, chunks);
    assert_true(has_damage(reader));
    trace_close(reader);
}

static void a_cut_at_any_byte_keeps_the_chunks_before_it(void **state)
{
    (void)state;
    struct crafted crafted = craft_trace(SEED, small);
    for (size_t size = 0; size < crafted.bytes.size; size++) {
        write_file("t", crafted.bytes.bytes, size);
        const unsigned whole = chunk_at(&crafted, size);
        struct error error;
        if (whole > 0) {
            expect_only(&crafted, (1U << whole) - 1);
        } else {
            assert_null(trace_open("t", &error));
            assert_non_null(strstr(error.message, size == 0 ? "empty" : "truncated"));
        }
    }
    crafted_release(&crafted);
}

static void a_changed_byte_costs_only_its_chunk(void **state)
{
    (void)state;
    struct crafted crafted = craft_trace(SEED, small);
    uint64_t random = SEED;
    for (size_t at = 0; at < crafted.bytes.size; at++) {
        const uint8_t flipped = (uint8_t)(1 + random_next(&random) % UINT8_MAX);
        crafted.bytes.bytes[at] ^= flipped;
        write_file("t", crafted.bytes.bytes, crafted.bytes.size);
        crafted.bytes.bytes[at] ^= flipped;
        expect_only(&crafted, ~((uint64_t)1 << chunk_at(&crafted, at)));
    }
    crafted_release(&crafted);
}

static _Noreturn void record_and_vanish(const passtrace_options *options)
{
    script_intern_names();
    struct script script = script_start(SEED);
    if (passtrace_start(options) != 0)
        _exit(1);
    script_name_thread(SEED);
    script_play(&script, STEPS);
    passtrace_flush();
    script_play(&script, STEPS);
    _exit(0);
}

static void leave_ring_file(passtrace_options options)
{
    options.size = sizeof options;
    options.file = "t";
    options.ring_size = 64 << 10;
    const pid_t child = fork();
    if (child == 0)
        record_and_vanish(&options);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(replay_trace("t", SEED).threads[0].kept, 2 * STEPS);
}

/* A ring has no checksum, so its own events may come out wrong. The trace's must not. */
static void expect_flushed_events(void)
{
    struct error error;
    struct trace_reader *reader = trace_open("t", &error);
    if (reader == NULL) {
        assert_non_null(strstr(error.message, "use a newer passtrace"));
        return;
    }
    struct script script = script_start(SEED);
    for (const struct trace_event *event; script.steps < STEPS;) {
        assert_non_null(event = trace_next(reader));
        if (event->type != TRACE_THREAD_START && event->type != TRACE_THREAD_END &&
            event->flags == 0 && event->record.kind != RECORD_GAP) {
            const struct step step = script_next(&script);
            assert_true(step_matches(&step, reader, event));
        }
    }
    trace_close(reader);
}

static void a_changed_ring_file_never_harms_its_trace(void **state)
{
    (void)state;
    leave_ring_file((passtrace_options){0});
    const int ring = open("t.ring", O_RDWR | O_CLOEXEC);
    uint64_t random = SEED;
    uint64_t word = 0;
    for (off_t at = 0; pread(ring, &word, sizeof word, at) == sizeof word; at += 8) {
        /* Most of the file is unused, and most of the rest is names. */
        if (at >= 600 && random_next(&random) % (word == 0 ? 400 : 3) != 0)
            continue;
        const uint64_t changed = word ^ (uint64_t)1 << random_next(&random) % 64;
        assert_int_equal(pwrite(ring, &changed, sizeof word, at), sizeof word);
        require_well_formed("t");
        expect_flushed_events();
        assert_int_equal(pwrite(ring, &word, sizeof word, at), sizeof word);
    }
    close(ring);
}

static unsigned count_waits(const char *call)
{
    struct trace_reader *reader = open_trace("t");
    unsigned count = 0;
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;)
        count += event->record.kind == RECORD_WAIT && event->record.text_size == strlen(call) &&
                 memcmp(event->record.text, call, strlen(call)) == 0;
    trace_close(reader);
    return count;
}

static void a_changed_open_wait_harms_nothing_else(void **state)
{
    (void)state;
    leave_ring_file((passtrace_options){0});
    const int ring = open("t.ring", O_RDWR | O_CLOEXEC);
    off_t at = 0;
    assert_int_equal(pread(ring, &at, sizeof at, offsetof(struct ring_header, lane_offsets)), 8);
    at += (off_t)offsetof(struct ring_lane, wait);
    struct ring_open_wait wait = {.start = 1, .call = "read"};
    assert_int_equal(pwrite(ring, &wait, sizeof wait, at), sizeof wait);
    assert_int_equal(count_waits("read"), 1);
    for (size_t i = 0; i < sizeof wait; i++) {
        ((uint8_t *)&wait)[i] = UINT8_MAX;
        assert_int_equal(pwrite(ring, &wait, sizeof wait, at), sizeof wait);
        require_well_formed("t");
        expect_flushed_events();
    }
    close(ring);
}

static void a_cut_ring_file_is_reported(void **state)
{
    (void)state;
    leave_ring_file((passtrace_options){0});
    struct stat status;
    assert_int_equal(stat("t.ring", &status), 0);
    for (off_t size = status.st_size; size >= 0; size -= 2039) {
        assert_int_equal(truncate("t.ring", size), 0);
        expect_flushed_events();
        struct trace_reader *reader = open_trace("t");
        const uint64_t recovered = trace_totals(reader)->recovered_events;
        const bool is_reported = has_damage(reader);
        trace_close(reader);
        if (!is_reported) {
            assert_in_range(recovered, 0, STEPS);
            assert_int_equal(replay_trace("t", SEED).threads[0].kept, 2 * STEPS);
        }
    }
}

static void expect_clean_fold(void)
{
    uint64_t recovered = 0;
    struct error error;
    assert_int_equal(trace_fold("t", NULL, &recovered, &error), FOLD_DONE);
    assert_int_equal(replay_trace("t", SEED).threads[0].kept, 2 * STEPS);
}

static void a_fold_clears_the_torn_first_chunk_of_a_reused_file(void **state)
{
    (void)state;
    leave_ring_file((passtrace_options){.max_size = 256 << 10});
    char start[50];
    const int trace = open("t", O_RDONLY | O_CLOEXEC);
    assert_int_equal(read(trace, start, sizeof start), sizeof start);
    close(trace);
    write_file("t.1", start, sizeof start);
    expect_clean_fold();
}

static void a_fold_removes_a_ring_file_in_another_directory(void **state)
{
    (void)state;
    assert_int_equal(mkdir("rings", 0700), 0);
    leave_ring_file((passtrace_options){.ring_dir = "rings"});
    expect_clean_fold();
    assert_int_equal(rmdir("rings"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_cut_at_any_byte_keeps_the_chunks_before_it),
        SCRATCH_TEST(a_changed_byte_costs_only_its_chunk),
        SCRATCH_TEST(a_changed_ring_file_never_harms_its_trace),
        SCRATCH_TEST(a_changed_open_wait_harms_nothing_else),
        SCRATCH_TEST(a_cut_ring_file_is_reported),
        SCRATCH_TEST(a_fold_clears_the_torn_first_chunk_of_a_reused_file),
        SCRATCH_TEST(a_fold_removes_a_ring_file_in_another_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
