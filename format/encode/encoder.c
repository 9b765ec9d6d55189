#include "format/encode/encoder.h"

#include "format/encode/plain_events.h"

#include <string.h>

/* Past this many bytes of names a chunk ends, or its state goes without further names. */
static const size_t names_budget = 1 << 20;

enum {
    COARSE_TICKS = 100000 / TICK_NS,
};

void encoder_release(struct encoder *encoder)
{
    chunk_builder_release(&encoder->builder);
    buffer_release(&encoder->names_used);
    buffer_release(&encoder->name_indexes);
    buffer_release(&encoder->scratch);
    model_release(&encoder->blocks.model);
}

/* NAME_UNKNOWN, the highest name, wraps round to the first place. */
static size_t index_offset(uint32_t name)
{
    return ((name + 1) & NAME_UNKNOWN) * sizeof(uint32_t);
}

static uint32_t *index_of_name(const struct encoder *encoder, uint32_t name)
{
    return (uint32_t *)(encoder->name_indexes.bytes + index_offset(name));
}

static uint32_t add_name(struct encoder *encoder, uint32_t name)
{
    struct buffer *names = &encoder->builder.parts[PART_NAMES];
    if (!buffer_extend(&encoder->name_indexes, index_offset(name) + sizeof name) ||
        !buffer_reserve(&encoder->names_used, sizeof name)) {
        names->failed = true;
        return 0;
    }
    buffer_put(&encoder->names_used, &name, sizeof name);
    uint32_t size = 0;
    const char *text =
        name == NAME_LOST ? NULL : encoder->lookup(encoder->lookup_context, name, &size);
    if (text == NULL) {
        text = name == NAME_LOST ? LOST_SPAN_NAME : "(unknown name)";
        size = (uint32_t)strlen(text);
    }
    buffer_put_varint(names, size);
    buffer_put(names, text, size);
    *index_of_name(encoder, name) = ++encoder->name_count;
    if (OP_FIRST_NAMED_BEGIN + encoder->name_count < NO_PLAIN_OP)
        set_plain_op(&encoder->plain_ops, name,
                     (uint8_t)(OP_FIRST_NAMED_BEGIN + encoder->name_count));
    return encoder->name_count;
}

static uint32_t name_index(struct encoder *encoder, uint32_t name)
{
    const uint32_t index =
        index_offset(name) < encoder->name_indexes.size ? *index_of_name(encoder, name) : 0;
    return index != 0 || name == 0 ? index : add_name(encoder, name);
}

static void put_name(struct encoder *encoder, uint32_t name)
{
    buffer_put_varint(&encoder->builder.parts[PART_NAME_REFS], name_index(encoder, name));
}

static void put_thread(struct encoder *encoder, const struct lane_thread *thread)
{
    if (thread->serial == 0)
        return;
    const int64_t values[THREAD_VALUE_COUNT] = {
        [THREAD_SERIAL] = thread->serial,
        [THREAD_TID] = thread->tid,
        [THREAD_START_TIME] = (int64_t)(thread->start_tick * TICK_NS),
    };
    const struct record record = {.kind = RECORD_THREAD_START,
                                  .values = values,
                                  .value_count = THREAD_VALUE_COUNT,
                                  .text = thread->name,
                                  .text_size = thread->name_size};
    buffer_put_record(&encoder->builder.parts[PART_THREADS], &record);
}

static void put_state(struct encoder *encoder, const struct lane_state *lane)
{
    struct buffer *state = &encoder->builder.parts[PART_STATE];
    buffer_put_varint(state, lane->thread.serial);
    buffer_put_varint(state, lane->depth);
    for (uint32_t depth = 1; depth <= lane->depth; depth++) {
        const struct open_span *span = &lane->spans[depth];
        const bool fits = encoder->builder.parts[PART_NAMES].size < names_budget;
        buffer_put_varint(state, name_index(encoder, fits ? span->name : NAME_LOST));
        buffer_put_varint(state, lane->tick - span->tick);
        const uint32_t start = span[-1].records_end;
        if (span->records_end > start)
            buffer_put(state, lane->records + start, span->records_end - start);
        else
            buffer_put_byte(state, RECORD_NONE);
    }
}

static uint64_t tick_of(struct encoder *encoder, const struct lane_state *lane, uint64_t stamp)
{
    if (stamp - encoder->line.stamp >= encoder->line.length)
        encoder->line = clock_map_line(encoder->clock, stamp);
    uint64_t tick = clock_line_tick(&encoder->line, stamp);
    if (tick > encoder->tick_limit)
        tick = encoder->tick_limit;
    return tick > lane->tick ? tick : lane->tick;
}

static void put_op(struct encoder *encoder, struct lane_state *lane, uint32_t op, uint64_t tick)
{
    struct buffer *parts = encoder->builder.parts;
    const uint64_t delta = tick - lane->tick;
    buffer_put_byte(&parts[PART_OPS], (uint8_t)op);
    buffer_put_byte(&parts[PART_TIMES], delta < LONG_TIME ? (uint8_t)delta : LONG_TIME);
    if (delta >= LONG_TIME)
        buffer_put_varint(&parts[PART_LONG_TIMES], delta - LONG_TIME);
    lane->tick = tick;
    encoder->builder.header.event_count++;
}

static void put_record(struct encoder *encoder, const struct record *record)
{
    int64_t *previous = encoder->previous_values[record->kind];
    if ((encoder->kinds_used >> record->kind & 1) == 0)
        memset(previous, 0, sizeof encoder->previous_values[0]);
    encoder->kinds_used |= (uint64_t)1 << record->kind;
    struct buffer *parts = encoder->builder.parts;
    buffer_put_split_record(&parts[PART_VALUES], &parts[PART_TEXTS], previous, record);
}

static void put_address(struct encoder *encoder, uint64_t address)
{
    buffer_put_difference(&encoder->builder.parts[PART_ADDRESSES], address, encoder->address);
    encoder->address = address;
}

/* Keeps the lane's state up to date with a record. */
static void follow_record(struct encoder *encoder, struct lane_state *lane, uint32_t name,
                          const struct record *record)
{
    switch (record->kind) {
    case RECORD_THREAD_START:
        put_thread(encoder, &lane->thread);
        lane->depth = 0;
        lane->thread = (struct lane_thread){
            .serial = (uint32_t)record_value(record, THREAD_SERIAL, 0),
            .tid = (int32_t)record_value(record, THREAD_TID, 0),
            .start_tick = lane->tick,
        };
        lane_name_thread(&lane->thread, record->text, record->text_size);
        break;
    case RECORD_THREAD_NAME:
        lane->thread.named = true;
        lane_name_thread(&lane->thread, record->text, record->text_size);
        break;
    case RECORD_THREAD_EXIT:
        lane->thread.has_exited = true;
        if (!lane->thread.named)
            lane_name_thread(&lane->thread, record->text, record->text_size);
        break;
    case RECORD_ASYNC_BEGIN:
    case RECORD_ASYNC_END:
        unpaired_note(&encoder->requests,
                      (struct request_mark){(uint64_t)record_value(record, 0, 0), lane->tick, name,
                                            .is_end = record->kind == RECORD_ASYNC_END});
        break;
    case RECORD_GAP:
        unpaired_note_gap(&encoder->requests, lane->tick);
        lane_cross_gap(lane, (uint32_t)record->values[GAP_KEPT_DEPTH],
                       (uint32_t)record->values[GAP_DEPTH]);
        break;
    default:
        break;
    }
}

/* The same test as the decoder's, so that one bad event does not cost a whole chunk. */
static bool record_is_sound(const struct lane_state *lane, enum ring_tag tag,
                            const struct record *record)
{
    if (record->kind >= RECORD_EVENT_KINDS)
        return false;
    if (tag == TAG_RECORD && record->kind == RECORD_THREAD_START) {
        const int64_t serial = record_value(record, THREAD_SERIAL, 0);
        return serial > 0 && serial <= UINT32_MAX;
    }
    if (tag == TAG_RECORD && record->kind == RECORD_GAP &&
        !gap_is_sound(record_value(record, GAP_KEPT_DEPTH, -1),
                      record_value(record, GAP_DEPTH, -1)))
        return false;
    return lane->thread.serial != 0;
}

static void put_begin(struct encoder *encoder, struct lane_state *lane, uint32_t name,
                      uint64_t tick)
{
    const uint32_t named_op = OP_FIRST_NAMED_BEGIN + name_index(encoder, name);
    put_op(encoder, lane, named_op <= UINT8_MAX ? named_op : OP_BEGIN, tick);
    if (named_op > UINT8_MAX)
        put_name(encoder, name);
    lane_open_span(lane, name);
}

static void put_record_event(struct encoder *encoder, struct lane_state *lane, enum ring_tag tag,
                             uint32_t name, uint64_t tick, const struct record *record)
{
    put_op(encoder, lane, tag, tick);
    if (tag != TAG_END_RECORD)
        put_name(encoder, name);
    put_record(encoder, record);

    if (tag == TAG_BEGIN_RECORD) {
        lane_open_span(lane, name);
        buffer_clear(&encoder->scratch);
        buffer_put_record(&encoder->scratch, record);
        lane_keep_record(lane, &encoder->scratch);
    } else if (tag == TAG_END_RECORD) {
        lane->depth--;
    } else {
        follow_record(encoder, lane, name, record);
    }
}

/* `site` means nothing for a release. */
static void put_block(struct encoder *encoder, struct lane_state *lane, enum ring_tag tag,
                      uint32_t heap, uint64_t tick, uint64_t address, struct model_site site)
{
    struct buffer *parts = encoder->builder.parts;
    enum op op = (enum op)tag;
    if (heap == 0 && tag == TAG_ALLOC)
        op = block_encode_alloc(&encoder->blocks, parts, address, site);
    else if (heap == 0)
        op = block_encode_free(&encoder->blocks, parts, address);
    const bool is_soon = encoder->is_only_lane && tick - lane->tick < COARSE_TICKS;
    put_op(encoder, lane, op, is_soon ? lane->tick : tick);
    if (op != OP_ALLOC && op != OP_FREE)
        return;
    put_name(encoder, heap);
    put_address(encoder, address);
    if (op == OP_ALLOC) {
        buffer_put_varint(&parts[PART_SIZES], site.size);
        buffer_put_varint(&parts[PART_STACKS], site.stack);
    }
}

/* Any one event. False, with nothing changed, if the words there are none. */
static bool encode_event(struct encoder *encoder, struct lane_state *lane, struct ring_span ring,
                         uint64_t head)
{
    static const uint8_t fixed_words[] = {
        [TAG_END] = 1,
        [TAG_BEGIN] = 1,
        [TAG_ALLOC] = RING_ALLOC_WORDS,
        [TAG_FREE] = RING_FREE_WORDS,
        [TAG_CLOCK] = RING_CLOCK_WORDS,
    };
    const uint64_t at = lane->position;
    const uint64_t word = ring_load(ring, at);
    const enum ring_tag tag = word & RING_TAG_MASK;
    const uint32_t name = ring_word_name(word);
    uint64_t next = at + fixed_words[tag];
    if (next > head)
        return false;
    if (tag == TAG_CLOCK) {
        if (word != ring_word(TAG_CLOCK, 0, ring_load(ring, at + 1)))
            return false;
        lane->stamp = ring_load(ring, at + 1);
        lane->position = next;
        return true;
    }

    /* Stamps fall only at a clock event, so older ones are stale pages of an earlier lap. */
    const uint64_t stamp = (lane->stamp & ~RING_STAMP_MASK) | word >> RING_STAMP_SHIFT;
    const bool opens = tag == TAG_BEGIN || tag == TAG_BEGIN_RECORD;
    const bool closes = tag == TAG_END || tag == TAG_END_RECORD;
    if (stamp < lane->stamp || (opens && lane->depth == MAX_DEPTH) || (closes && lane->depth == 0))
        return false;
    const uint64_t tick = tick_of(encoder, lane, stamp);

    if (next == at) {
        struct record record;
        next++;
        if (!ring_get_record(ring, &next, head, &record, &encoder->storage) ||
            !record_is_sound(lane, tag, &record))
            return false;
        put_record_event(encoder, lane, tag, name, tick, &record);
    } else if (lane->thread.serial == 0) {
        return false;
    } else if (opens) {
        put_begin(encoder, lane, name, tick);
    } else if (closes) {
        put_op(encoder, lane, OP_END, tick);
        lane->depth--;
    } else {
        const struct model_site site = {ring_load(ring, next - 2),
                                        (uint32_t)ring_load(ring, next - 1)};
        put_block(encoder, lane, tag, name, tick, ring_load(ring, at + 1), site);
    }
    lane->stamp = stamp;
    lane->position = next;
    return true;
}

static void begin_chunk(struct encoder *encoder, uint32_t lane_number, struct lane_state *lane)
{
    const uint32_t *used = (const uint32_t *)encoder->names_used.bytes;
    for (uint32_t i = 0; i < encoder->name_count; i++) {
        *index_of_name(encoder, used[i]) = 0;
        if (i < NO_PLAIN_OP)
            set_plain_op(&encoder->plain_ops, used[i], NO_PLAIN_OP);
    }
    encoder->plain_ops.inverted[TAG_END] = (uint8_t)~OP_END;
    buffer_clear(&encoder->names_used);
    encoder->name_count = 0;
    encoder->kinds_used = 0;
    encoder->address = 0;
    model_clear(&encoder->blocks.model);
    encoder->line = (struct clock_line){0};

    chunk_begin(&encoder->builder, CHUNK_EVENTS);
    encoder->builder.header.lane = lane_number;
    encoder->builder.header.ring_begin = lane->position;
    encoder->builder.header.first_tick = lane->tick;
    put_state(encoder, lane);
}

static void end_chunk(struct encoder *encoder, const struct lane_state *lane)
{
    put_thread(encoder, &lane->thread);
    encoder->builder.parts[PART_SITES].failed |= model_failed(&encoder->blocks.model);
    encoder->builder.header.ring_end = lane->position;
    encoder->builder.header.last_tick = lane->tick;
}

/* Moves the lane's time on to its next event's, which is where a chunk's time range starts. */
static void seek_first_event(struct encoder *encoder, struct lane_state *lane,
                             struct ring_span ring, uint64_t head)
{
    if (lane->position == head)
        return;
    const uint64_t word = ring_load(ring, lane->position);
    uint64_t stamp = (lane->stamp & ~RING_STAMP_MASK) | word >> RING_STAMP_SHIFT;
    if ((word & RING_TAG_MASK) == TAG_CLOCK && head - lane->position >= RING_CLOCK_WORDS)
        stamp = ring_load(ring, lane->position + 1);
    encoder->line = (struct clock_line){0};
    lane->tick = tick_of(encoder, lane, stamp);
}

bool encode_lane(struct encoder *encoder, uint32_t lane_number, struct lane_state *lane,
                 struct ring_span ring, uint64_t head, uint64_t max_words)
{
    seek_first_event(encoder, lane, ring, head);
    begin_chunk(encoder, lane_number, lane);
    const struct buffer *names = &encoder->builder.parts[PART_NAMES];
    const size_t names_end = names->size + names_budget;
    const uint64_t end = head - lane->position < max_words ? head : lane->position + max_words;
    bool sound = true;
    while (sound && lane->position < end && names->size < names_end) {
        sound = encode_event(encoder, lane, ring, head);
        if (sound)
            encode_plain_events(encoder, lane, ring, end);
    }
    end_chunk(encoder, lane);
    return sound;
}

static void put_open_gap(struct encoder *encoder, struct lane_state *lane,
                         const struct ring_open_gap *gap)
{
    /* Acquire: pairs with the release store in gap_widen() of writer/core/producer/gaps.c. */
    const uint64_t position = atomic_load_explicit(&gap->position, memory_order_acquire);
    const int64_t values[] = {
        [GAP_EVENTS] = (int64_t)atomic_load_explicit(&gap->events, memory_order_relaxed),
        [GAP_KEPT_DEPTH] = atomic_load_explicit(&gap->kept_depth, memory_order_relaxed),
        [GAP_DEPTH] = atomic_load_explicit(&gap->depth, memory_order_relaxed),
    };
    const struct record record = {.kind = RECORD_GAP, .values = values, .value_count = 3};
    if (position == lane->position && values[GAP_EVENTS] != 0 &&
        record_is_sound(lane, TAG_RECORD, &record))
        put_record_event(encoder, lane, TAG_RECORD, 0, lane->tick, &record);
}

static void put_open_wait(struct encoder *encoder, struct lane_state *lane,
                          const struct ring_open_wait *wait)
{
    if (wait->start == 0 || lane->thread.has_exited)
        return;
    const struct clock_line line = clock_map_line(encoder->clock, wait->start);
    const uint64_t start = clock_line_tick(&line, wait->start);
    const uint64_t tick = tick_of(encoder, lane, wait->start);
    const int64_t values[WAIT_VALUE_COUNT] = {
        [WAIT_STACK] = wait->stack,
        [WAIT_DURATION] = start < tick ? (int64_t)((tick - start) * TICK_NS) : 0,
        [WAIT_HOLDER] = wait->holder,
        [WAIT_FLAGS] = WAIT_UNFINISHED,
    };
    const struct record record = {.kind = RECORD_WAIT,
                                  .values = values,
                                  .value_count = WAIT_VALUE_COUNT,
                                  .text = wait->call,
                                  .text_size = (uint32_t)strnlen(wait->call, sizeof wait->call)};
    put_record_event(encoder, lane, TAG_RECORD, 0, tick, &record);
}

bool encode_remainder(struct encoder *encoder, uint32_t lane_number, struct lane_state *lane,
                      const struct lane_remainder *remainder)
{
    if (lane->thread.serial == 0)
        return false;
    begin_chunk(encoder, lane_number, lane);
    put_open_gap(encoder, lane, remainder->gap);
    for (uint64_t i = 0; i < remainder->cell_count; i++) {
        const struct ring_cell *cell = &remainder->cells[i];
        const int64_t value = cell->value;
        const struct record record = {.kind = cell->kind == RECORD_PEAK ? RECORD_PEAK : RECORD_SUM,
                                      .values = &value,
                                      .value_count = 1};
        put_record_event(encoder, lane, TAG_RECORD, cell->name & NAME_UNKNOWN, lane->tick, &record);
    }
    put_open_wait(encoder, lane, remainder->wait);
    if (encoder->builder.header.event_count == 0)
        return false;
    lane->position++; /* as if it had a word, so that it is never taken twice */
    end_chunk(encoder, lane);
    return true;
}
