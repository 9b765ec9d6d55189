/* The encoder under a cycle counter that misbehaves. Ten stamps make one tick here. */
#include "format/encode/encoder.h"
#include "tests/unit/support/trace_fixture.h"

enum {
    RING_WORDS = 64
};

struct bench {
    struct encoder encoder;
    struct lane_state lane;
    struct clock_map clock;
    uint64_t words[RING_WORDS];
    uint64_t head;
};

static const char *no_name(const void *context, uint32_t name, uint32_t *size)
{
    (void)context;
    (void)name;
    *size = 0;
    return NULL;
}

static void add_anchor(struct bench *bench, uint64_t stamp, uint64_t tick)
{
    clock_map_add(&bench->clock, (struct clock_anchor){stamp, tick});
    bench->encoder.tick_limit = tick;
}

static int set_up(void **state)
{
    struct bench *bench = pages_map(sizeof *bench);
    *state = bench;
    if (bench == NULL || !chunk_builder_init(&bench->encoder.builder))
        return -1;
    bench->encoder.lookup = no_name;
    bench->encoder.clock = &bench->clock;
    bench->lane.thread.serial = 1;
    add_anchor(bench, 100000, 1000);
    add_anchor(bench, 110000, 2000);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    encoder_release(&bench->encoder);
    pages_unmap(bench, sizeof *bench);
    return 0;
}

/* Stamps fall between ticks, so that rounding does not matter. */
static uint64_t tick_of_event(struct bench *bench, enum ring_tag tag, uint64_t stamp)
{
    bench->words[bench->head++] = ring_word(TAG_CLOCK, 0, stamp);
    bench->words[bench->head++] = stamp;
    bench->words[bench->head++] = ring_word(tag, 0, stamp);
    const struct ring_span ring = {bench->words, RING_WORDS - 1};
    assert_true(encode_lane(&bench->encoder, 0, &bench->lane, ring, bench->head, RING_WORDS));
    assert_int_equal(bench->encoder.builder.header.event_count, 1);
    return bench->lane.tick;
}

static void an_end_before_its_begin_gives_no_negative_duration(void **state)
{
    assert_int_equal(tick_of_event(*state, TAG_BEGIN, 105005), 1500);
    assert_int_equal(tick_of_event(*state, TAG_END, 102005), 1500);
    assert_int_equal(tick_of_event(*state, TAG_BEGIN, 5), 1500);
    assert_int_equal(tick_of_event(*state, TAG_END, 107005), 1700);
}

static void a_leap_ahead_stops_at_the_present(void **state)
{
    assert_int_equal(tick_of_event(*state, TAG_BEGIN, 900000005), 2000);
    add_anchor(*state, 120000, 3000);
    assert_int_equal(tick_of_event(*state, TAG_END, 115005), 2500);
}

static void time_goes_on_after_the_counter_restarts(void **state)
{
    assert_int_equal(tick_of_event(*state, TAG_BEGIN, 105005), 1500);
    add_anchor(*state, 20000, 9000);
    assert_int_equal(tick_of_event(*state, TAG_END, 15005), 8500);
    add_anchor(*state, 30000, 10000);
    assert_int_equal(tick_of_event(*state, TAG_BEGIN, 25005), 9500);
}

#define CLOCK_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOCK_TEST(an_end_before_its_begin_gives_no_negative_duration),
        CLOCK_TEST(a_leap_ahead_stops_at_the_present),
        CLOCK_TEST(time_goes_on_after_the_counter_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
