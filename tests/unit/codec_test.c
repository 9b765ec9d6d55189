/* Whatever goes into a ring comes out of the reader. */
#include "tests/unit/support/crafted.h"
#include "tests/unit/support/trace_fixture.h"

static void round_trip(uint64_t seeds, struct crafted_shape shape)
{
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct crafted crafted = craft_trace(seed, shape);
        write_file("t", crafted.bytes.bytes, crafted.bytes.size);
        struct trace_reader *reader = open_trace("t");
        expect_crafted_events(&crafted, reader, UINT64_MAX);
        const struct trace_problem *problems = NULL;
        assert_int_equal(trace_problems(reader, &problems), 0);
        trace_close(reader);
        crafted_release(&crafted);
    }
}

static void tiny_chunks_round_trip(void **state)
{
    (void)state;
    round_trip(40, (struct crafted_shape){.event_chunks = 60, .max_events = 4, .max_text = 100});
}

static void large_chunks_round_trip(void **state)
{
    (void)state;
    round_trip(20, (struct crafted_shape){.event_chunks = 4, .max_events = 5000, .max_text = 100});
}

static void the_longest_texts_round_trip(void **state)
{
    (void)state;
    round_trip(10, (struct crafted_shape){
                       .event_chunks = 8, .max_events = 1000, .max_text = RECORD_MAX_TEXT});
}

static void any_set_of_chunks_reads_without_the_others(void **state)
{
    (void)state;
    struct crafted crafted =
        craft_trace(1, (struct crafted_shape){.event_chunks = 6, .max_events = 80, .max_text = 40});
    for (uint64_t chunks = 1; chunks < (uint64_t)1 << crafted.chunk_count; chunks++) {
        struct buffer kept = {0};
        for (unsigned i = 0; i < crafted.chunk_count; i++) {
            const size_t start = i == 0 ? 0 : crafted.chunk_ends[i - 1];
            if ((chunks >> i & 1) != 0)
                buffer_put(&kept, crafted.bytes.bytes + start, crafted.chunk_ends[i] - start);
        }
        write_file("t", kept.bytes, kept.size);
        struct trace_reader *reader = open_trace("t");
        expect_crafted_events(&crafted, reader, chunks);
        assert_int_equal(has_damage(reader), kept.size < crafted.bytes.size);
        trace_close(reader);
        buffer_release(&kept);
    }
    crafted_release(&crafted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(tiny_chunks_round_trip),
        SCRATCH_TEST(large_chunks_round_trip),
        SCRATCH_TEST(the_longest_texts_round_trip),
        SCRATCH_TEST(any_set_of_chunks_reads_without_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
