/* The encoder's inner loops against the definitions of an op, a time and a depth. */
#include "format/encode/plain_events.h"
#include "tests/unit/support/trace_fixture.h"

enum {
    EVENTS = 300,
    KNOWN_NAMES = 200,
    RUNS = 20000,
};

enum flaw {
    FLAW_NONE,
    FLAW_FALLING_STAMP,
    FLAW_LONG_TIME,
    FLAW_LEAP, /* by a power of two, which a narrower stamp would not show */
    FLAW_NEW_NAME,
    FLAW_WIDE_NAME, /* whose low bits are those of a known one */
    FLAW_NAMED_END,
    FLAW_OTHER_TAG,
    FLAW_UNMATCHED_END,
    FLAW_TOO_LATE,
    FLAW_COUNT,
};

struct trial {
    struct plain_run start;
    uint64_t words[EVENTS];
    uint64_t sound; /* events before the flaw */
};

static uint64_t below(uint64_t *seed, uint64_t bound)
{
    return random_next(seed) % bound;
}

static uint64_t flawed_word(uint64_t *seed, enum flaw flaw, const struct plain_run *run,
                            uint64_t last)
{
    switch (flaw) {
    case FLAW_FALLING_STAMP:
        return ring_word(TAG_BEGIN, 2, last - 1);
    case FLAW_LONG_TIME:
        return ring_word(TAG_BEGIN, 2,
                         last + ((uint64_t)LONG_TIME << CLOCK_RATE_BITS) / run->rate + 1);
    case FLAW_LEAP:
        return ring_word(TAG_BEGIN, 2, last + ((uint64_t)1 << (16 + below(seed, 24))));
    case FLAW_NEW_NAME:
        return ring_word(TAG_BEGIN, KNOWN_NAMES, last);
    case FLAW_WIDE_NAME:
        return ring_word(TAG_BEGIN, 2 + (1U << (13 + below(seed, 8))), last);
    case FLAW_NAMED_END:
        return ring_word(TAG_END, 2, last);
    case FLAW_OTHER_TAG:
        return ring_word((enum ring_tag)(TAG_RECORD + below(seed, 6)), 0, last);
    default:
        return ring_word(TAG_END, 0, last);
    }
}

/* Counters run at 5 GHz to 24 MHz, and the stamps often cross a multiple of 2^32. */
static void make_trial(uint64_t seed, struct trial *trial)
{
    const uint64_t rate =
        (((uint64_t)1 << CLOCK_RATE_BITS) + below(&seed, CLOCK_FRACTION_MASK)) / 50
        << below(&seed, 8);
    uint64_t stamp = (below(&seed, 255) + 1) * ((uint64_t)1 << 32) - below(&seed, 100000);
    uint32_t depth = (uint32_t)below(&seed, 50);
    trial->start = (struct plain_run){
        .words = trial->words,
        .rate = rate,
        .max_step = ((uint64_t)(LONG_TIME - 1) << CLOCK_RATE_BITS) / rate,
        .stop = RING_STAMP_MASK,
        .stamp = stamp,
        .fraction = below(&seed, CLOCK_FRACTION_MASK),
        .lowest = depth,
    };
    const uint64_t steps = below(&seed, 2) ? trial->start.max_step + 1 : 3;
    const enum flaw flaw = (enum flaw)below(&seed, FLAW_COUNT);
    const uint64_t flaw_from = flaw == FLAW_NONE ? EVENTS : below(&seed, EVENTS);
    trial->sound = EVENTS;
    for (uint64_t at = 0; at < EVENTS; at++) {
        const bool is_due = at >= flaw_from && trial->sound == EVENTS;
        if (is_due && (flaw != FLAW_UNMATCHED_END || depth == 0)) {
            trial->sound = at;
            if (flaw == FLAW_TOO_LATE)
                trial->start.stop = ++stamp;
            trial->words[at] = flawed_word(&seed, flaw, &trial->start, stamp);
            continue;
        }
        stamp += below(&seed, steps);
        const bool ends = depth > 0 && (is_due || below(&seed, 2));
        depth += ends ? UINT32_MAX : 1;
        trial->words[at] = ends ? ring_word(TAG_END, 0, stamp)
                                : ring_word(TAG_BEGIN, (uint32_t)below(&seed, KNOWN_NAMES), stamp);
    }
}

static void check_trial(const struct trial *trial, const struct plain_ops *known)
{
    uint8_t ops[EVENTS];
    uint8_t times[EVENTS];
    struct plain_run run = trial->start;
    run.ops = ops;
    run.times = times;
    assert_int_equal(plain_run_take(&run, known, EVENTS), trial->sound);

    uint32_t depth = trial->start.lowest;
    uint32_t lowest = depth;
    uint64_t stamp = trial->start.stamp;
    uint64_t tick = 0;
    for (uint64_t at = 0; at < trial->sound; at++) {
        const bool ends = (trial->words[at] & RING_TAG_MASK) == TAG_END;
        depth += ends ? UINT32_MAX : 1;
        lowest = depth < lowest ? depth : lowest;
        stamp = trial->words[at] >> RING_STAMP_SHIFT;
        tick += times[at];
        assert_int_equal(ops[at],
                         ends ? OP_END : OP_FIRST_NAMED_BEGIN + ring_word_name(trial->words[at]));
        assert_int_equal(tick, ((stamp - trial->start.stamp) * run.rate + trial->start.fraction) >>
                                   CLOCK_RATE_BITS);
    }
    assert_int_equal(run.stamp, stamp);
    assert_int_equal(run.lowest, lowest);
    assert_int_equal(run.lowest + run.above_lowest, depth);
}

static void a_run_takes_exactly_the_events_before_its_flaw(void **state)
{
    (void)state;
    static struct plain_ops known;
    known.inverted[TAG_END] = (uint8_t)~OP_END;
    for (uint32_t name = 0; name < KNOWN_NAMES; name++)
        set_plain_op(&known, name, (uint8_t)(OP_FIRST_NAMED_BEGIN + name));
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct trial trial;
        make_trial(seed, &trial);
        check_trial(&trial, &known);
    }
}

/* As after a failed mmap. Only the sanitizers see a null pointer go to memset. */
static void nothing_is_written_to_buffers_without_memory(void **state)
{
    (void)state;
    static struct encoder encoder = {.kinds_used = (uint64_t)1 << RECORD_SPAN_ARG,
                                     .line = {.length = 1000, .rate = 1}};
    static struct lane_state lane = {.depth = MAX_DEPTH};
    static const struct record argument = {.kind = RECORD_SPAN_ARG, .value_count = 1};
    set_plain_op(&encoder.plain_ops, 2, OP_FIRST_NAMED_BEGIN);
    for (enum ring_tag tag = TAG_BEGIN; tag <= TAG_RECORD; tag++) {
        uint64_t words[] = {ring_word(tag, 2, 0), ring_record_shape(&argument)};
        encode_plain_events(&encoder, &lane, (struct ring_span){words, 1}, 2);
        assert_int_equal(lane.position, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_takes_exactly_the_events_before_its_flaw),
        cmocka_unit_test(nothing_is_written_to_buffers_without_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
