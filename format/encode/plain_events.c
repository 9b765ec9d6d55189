#include "format/encode/plain_events.h"

#include <string.h>

/* Brings the open spans up to date after a run of begins and ends, from its last event back to
 * the outermost begin that it left open. That is seldom far. A faulty host may have changed the
 * words since they were first read. */
static void reopen_spans(struct lane_state *lane, const uint64_t *words, const uint8_t *times,
                         uint64_t count, uint32_t lowest)
{
    const uint32_t records_end = lane->spans[lowest].records_end;
    uint64_t tick = lane->tick;
    uint32_t ended = 0;
    for (uint32_t depth = lane->depth; depth > lowest && count > 0; tick -= times[count]) {
        const uint64_t word = words[--count];
        if ((word & RING_TAG_MASK) == TAG_END)
            ended++;
        else if (ended > 0)
            ended--;
        else
            lane->spans[depth--] = (struct open_span){tick, ring_word_name(word), records_end};
    }
}

/* How far the lane's stamp may go on along the current line, and stay within the tick limit. */
static uint64_t stamps_left(const struct encoder *encoder, const struct lane_state *lane)
{
    const struct clock_line *line = &encoder->line;
    const uint64_t on_line = line->length - (lane->stamp - line->stamp);
    const uint64_t ticks = encoder->tick_limit - lane->tick;
    const uint64_t most_ticks = UINT64_MAX >> CLOCK_RATE_BITS;
    const uint64_t in_time =
        ((ticks < most_ticks ? ticks : most_ticks) << CLOCK_RATE_BITS) / line->rate;
    const uint64_t left = on_line < in_time ? on_line : in_time;
    return left < RING_STAMP_MASK ? left : RING_STAMP_MASK;
}

/* The common run: begins and ends close in time, under names that the chunk has. It does what
 * encode_event() would, without a branch on the event's kind, and stops at anything else. */
static __attribute__((noinline)) void encode_plain_spans(struct encoder *encoder,
                                                         struct lane_state *lane,
                                                         struct ring_span ring, uint64_t end)
{
    const struct clock_line *line = &encoder->line;
    struct buffer *parts = encoder->builder.parts;
    const uint64_t before_last = ring.mask - (lane->position & ring.mask);
    const uint64_t in_a_row =
        end - lane->position <= before_last ? end - lane->position : before_last + 1;
    const uint64_t levels_left = MAX_DEPTH - lane->depth; /* so the loop need not test for that */
    const uint64_t count = in_a_row < levels_left ? in_a_row : levels_left;
    const uint64_t line_used = lane->stamp - line->stamp;
    if (count == 0 || line_used >= line->length || line->rate == 0 ||
        lane->tick != clock_line_tick(line, lane->stamp) ||
        !buffer_reserve(&parts[PART_OPS], count) || !buffer_reserve(&parts[PART_TIMES], count))
        return;

    const uint64_t first = lane->stamp & RING_STAMP_MASK;
    struct plain_run run = {
        .words = &ring.words[lane->position & ring.mask],
        .ops = parts[PART_OPS].bytes + parts[PART_OPS].size,
        .times = parts[PART_TIMES].bytes + parts[PART_TIMES].size,
        .rate = line->rate,
        .max_step = ((uint64_t)(LONG_TIME - 1) << CLOCK_RATE_BITS) / line->rate,
        .stop = first + stamps_left(encoder, lane),
        .stamp = first,
        .fraction = line_used * line->rate & CLOCK_FRACTION_MASK,
        .lowest = lane->depth,
    };
    const uint64_t done = plain_run_take(&run, &encoder->plain_ops, count);

    parts[PART_OPS].size += done;
    parts[PART_TIMES].size += done;
    encoder->builder.header.event_count += (uint32_t)done;
    lane->position += done;
    lane->stamp += run.stamp - first;
    lane->tick = clock_line_tick(line, lane->stamp);
    lane->depth = run.lowest + run.above_lowest;
    reopen_spans(lane, run.words, run.times, done, run.lowest);
}

/* The same for integer arguments that have the stamp of the event before, and a key that the chunk
 * has. True if it took any. */
static bool encode_plain_arguments(struct encoder *encoder, struct lane_state *lane,
                                   struct ring_span ring, uint64_t end)
{
    static const struct record shape = {.kind = RECORD_SPAN_ARG, .value_count = 1};
    const uint64_t words = 1 + ring_record_words(&shape);
    const uint64_t expected = ring_word(TAG_RECORD, 0, lane->stamp);
    struct buffer *parts = encoder->builder.parts;
    const uint64_t most = (end - lane->position) / words;
    /* Reserving nothing succeeds even in a buffer that has no memory. */
    if ((encoder->kinds_used >> RECORD_SPAN_ARG & 1) == 0 || most == 0)
        return false;
    if (!buffer_reserve(&parts[PART_OPS], most) || !buffer_reserve(&parts[PART_TIMES], most) ||
        !buffer_reserve(&parts[PART_NAME_REFS], most) ||
        !buffer_reserve(&parts[PART_VALUES], most * (3 + VARINT_MAX_SIZE)))
        return false;

    uint8_t *keys = parts[PART_NAME_REFS].bytes + parts[PART_NAME_REFS].size;
    uint8_t *values = parts[PART_VALUES].bytes + parts[PART_VALUES].size;
    uint64_t previous = (uint64_t)encoder->previous_values[RECORD_SPAN_ARG][ARG_BITS];
    uint64_t done = 0;
    for (uint64_t at = lane->position; done < most; done++, at += words) {
        const uint64_t other_bits = ring_load(ring, at) ^ expected;
        const uint8_t op = plain_op(&encoder->plain_ops, other_bits | TAG_BEGIN);
        if ((other_bits & ~((uint64_t)NAME_UNKNOWN << RING_TAG_BITS)) != 0 ||
            op - OP_FIRST_NAMED_BEGIN > INT8_MAX ||
            ring_load(ring, at + 1) != ring_record_shape(&shape))
            break;
        const uint64_t value = ring_load(ring, at + 2);
        keys[done] = op - OP_FIRST_NAMED_BEGIN; /* its index, as a varint of one byte */
        *values++ = shape.kind;
        *values++ = shape.value_count;
        values = varint_write(values, difference_of(value, previous));
        *values++ = 0; /* the text's size */
        previous = value;
    }

    memset(parts[PART_OPS].bytes + parts[PART_OPS].size, OP_RECORD, done);
    memset(parts[PART_TIMES].bytes + parts[PART_TIMES].size, 0, done);
    parts[PART_OPS].size += done;
    parts[PART_TIMES].size += done;
    parts[PART_NAME_REFS].size += done;
    parts[PART_VALUES].size = (size_t)(values - parts[PART_VALUES].bytes);
    encoder->previous_values[RECORD_SPAN_ARG][ARG_BITS] = (int64_t)previous;
    encoder->builder.header.event_count += (uint32_t)done;
    lane->position += done * words;
    return done > 0;
}

void encode_plain_events(struct encoder *encoder, struct lane_state *lane, struct ring_span ring,
                         uint64_t end)
{
    do {
        if (lane->position < end &&
            plain_op(&encoder->plain_ops, ring_load(ring, lane->position)) != NO_PLAIN_OP)
            encode_plain_spans(encoder, lane, ring, end);
    } while (lane->position + 1 < end &&
             (ring_load(ring, lane->position) & RING_TAG_MASK) == TAG_RECORD &&
             (uint8_t)ring_load(ring, lane->position + 1) == RECORD_SPAN_ARG &&
             encode_plain_arguments(encoder, lane, ring, end));
}
