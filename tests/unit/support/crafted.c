#include "tests/unit/support/crafted.h"

#include "format/encode/encoder.h"
#include "tests/unit/support/trace_fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NAMES = 600, /* more than an op can name */
    FIRST_NAME = NAME_LOST + 1,
    FIRST_UNUSED_KIND = 48,
    RING_WORDS = 1 << 16,
    RECORDING_ID = 7,
};

struct crafted_event {
    unsigned chunk;
    uint32_t depth; /* after it */
    struct trace_event event;
    int64_t values[RECORD_MAX_VALUES];
};

struct crafter {
    uint64_t random;
    uint64_t head;
    uint64_t stamp;
    uint32_t depth;
    uint64_t words[RING_WORDS];
    struct clock_map clock;
    struct lane_state lane;
    struct encoder encoder;
};

static char noise[2 * RECORD_MAX_TEXT];

static const char *name_text(const void *context, uint32_t name, uint32_t *size)
{
    (void)context;
    static char text[16];
    *size = (uint32_t)snprintf(text, sizeof text, "name %u", name);
    return text;
}

static uint64_t below(struct crafter *crafter, uint64_t limit)
{
    return random_next(&crafter->random) % limit;
}

/* Of any length and either sign. */
static uint64_t any_number(struct crafter *crafter)
{
    const uint64_t number = random_next(&crafter->random) >> 1 >> below(crafter, 64);
    return below(crafter, 4) == 0 ? ~number : number;
}

static void put(struct crafter *crafter, uint64_t word)
{
    crafter->words[crafter->head++ % RING_WORDS] = word;
}

static struct ring_span ring_of(struct crafter *crafter)
{
    return (struct ring_span){crafter->words, RING_WORDS - 1};
}

static void pass_time(struct crafter *crafter)
{
    const uint64_t before = crafter->stamp;
    crafter->stamp += below(crafter, 50) == 0 ? below(crafter, (uint64_t)1 << below(crafter, 43))
                                              : below(crafter, LONG_TIME + 20);
    if ((before ^ crafter->stamp) > RING_STAMP_MASK) {
        put(crafter, ring_word(TAG_CLOCK, 0, crafter->stamp));
        put(crafter, crafter->stamp);
    }
}

static void put_random_record(struct crafter *crafter, struct crafted_event *made,
                              uint32_t max_text)
{
    struct record *record = &made->event.record;
    record->kind = (uint8_t)(FIRST_UNUSED_KIND + below(crafter, 3));
    record->value_count =
        (uint8_t)below(crafter, below(crafter, 8) == 0 ? RECORD_MAX_VALUES + 1 : 3);
    for (unsigned i = 0; i < record->value_count; i++)
        made->values[i] = (int64_t)any_number(crafter);
    record->values = made->values;
    record->cut = below(crafter, 20) == 0;
    record->text_size = record->cut ? max_text : (uint32_t)below(crafter, 18);
    record->text = noise + below(crafter, RECORD_MAX_TEXT);
    crafter->head = ring_put_record(ring_of(crafter), crafter->head, record);
}

static void put_random_event(struct crafter *crafter, struct crafted_event *made, uint32_t max_text)
{
    static const uint8_t types[] = {[TAG_END] = TRACE_END,        [TAG_BEGIN] = TRACE_BEGIN,
                                    [TAG_RECORD] = TRACE_RECORD,  [TAG_BEGIN_RECORD] = TRACE_BEGIN,
                                    [TAG_END_RECORD] = TRACE_END, [TAG_ALLOC] = TRACE_ALLOC,
                                    [TAG_FREE] = TRACE_FREE};
    enum ring_tag tag = (enum ring_tag)below(crafter, below(crafter, 2) == 0 ? 2 : sizeof types);
    if (types[tag] == TRACE_END && crafter->depth == 0)
        tag = TAG_BEGIN;
    pass_time(crafter);
    struct trace_event *event = &made->event;
    event->type = types[tag];
    event->time = (int64_t)crafter->stamp * TICK_NS;
    if (event->type != TRACE_END && below(crafter, 10) > 0)
        event->name = FIRST_NAME + (uint32_t)below(crafter, below(crafter, 2) == 0 ? 4 : NAMES);
    crafter->depth += event->type == TRACE_BEGIN;
    crafter->depth -= event->type == TRACE_END;
    made->depth = crafter->depth;

    put(crafter, ring_word(tag, event->name, crafter->stamp));
    if (tag == TAG_ALLOC || tag == TAG_FREE)
        put(crafter, event->address = any_number(crafter));
    else if (tag != TAG_BEGIN && tag != TAG_END)
        put_random_record(crafter, made, max_text);
    if (tag == TAG_ALLOC) {
        put(crafter, event->size = any_number(crafter));
        put(crafter, event->stack = (uint32_t)any_number(crafter));
    }
}

static void seal(struct crafter *crafter, struct crafted *crafted)
{
    struct chunk_builder *builder = &crafter->encoder.builder;
    assert_true(chunk_seal(builder, RECORDING_ID, crafted->chunk_count));
    buffer_put(&crafted->bytes, builder->sealed.bytes, builder->sealed.size);
    crafted->chunk_ends[crafted->chunk_count++] = crafted->bytes.size;
}

static struct crafter *start_crafter(uint64_t seed)
{
    uint64_t noise_seed = 0;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)random_next(&noise_seed);
    struct crafter *crafter = pages_map(sizeof *crafter);
    assert_non_null(crafter);
    crafter->random = seed;
    /* A stamp is a tick. */
    clock_map_add(&crafter->clock, (struct clock_anchor){0, 0});
    clock_map_add(&crafter->clock, (struct clock_anchor){MAX_TICKS, MAX_TICKS});
    crafter->encoder.lookup = name_text;
    crafter->encoder.clock = &crafter->clock;
    crafter->encoder.tick_limit = MAX_TICKS - 1;
    assert_true(chunk_builder_init(&crafter->encoder.builder));

    crafter->head = crafter->lane.position = RING_WORDS - below(crafter, 500); /* soon to wrap */
    const int64_t thread[] = {[THREAD_SERIAL] = 1, [THREAD_TID] = 100};
    put(crafter, ring_word(TAG_RECORD, 0, 0));
    crafter->head = ring_put_record(
        ring_of(crafter), crafter->head,
        &(struct record){.kind = RECORD_THREAD_START, .values = thread, .value_count = 2});
    return crafter;
}

struct crafted craft_trace(uint64_t seed, struct crafted_shape shape)
{
    struct crafter *crafter = start_crafter(seed);
    struct chunk_builder *builder = &crafter->encoder.builder;
    struct crafted crafted = {
        .events = calloc((size_t)shape.event_chunks * shape.max_events, sizeof *crafted.events)};
    chunk_begin(builder, CHUNK_FACTS);
    chunk_put_fact(builder, RECORD_PROCESS, (const int64_t[]){100}, 1);
    seal(crafter, &crafted);
    for (unsigned chunk = 0; chunk < shape.event_chunks; chunk++) {
        for (uint64_t left = 1 + below(crafter, shape.max_events);
             left > 0 && crafter->head - crafter->lane.position < RING_WORDS / 2; left--) {
            struct crafted_event *made = &crafted.events[crafted.event_count++];
            made->chunk = crafted.chunk_count;
            put_random_event(crafter, made, shape.max_text);
        }
        assert_true(encode_lane(&crafter->encoder, 0, &crafter->lane, ring_of(crafter),
                                crafter->head, ENCODER_MAX_WORDS));
        assert_int_equal(crafter->lane.position, crafter->head);
        seal(crafter, &crafted);
    }
    chunk_begin(builder, CHUNK_FACTS);
    chunk_put_ending(builder, (int64_t)crafter->stamp * TICK_NS, ENDING_STOPPED, -1);
    seal(crafter, &crafted);
    encoder_release(&crafter->encoder);
    pages_unmap(crafter, sizeof *crafter);
    return crafted;
}

void crafted_release(struct crafted *crafted)
{
    buffer_release(&crafted->bytes);
    free(crafted->events);
}

static void expect_event(const struct trace_event *wanted, const struct trace_reader *reader,
                         const struct trace_event *event)
{
    uint32_t size = 0;
    assert_int_equal(event->type, wanted->type);
    assert_int_equal(event->time, wanted->time);
    assert_string_equal(trace_name(reader, event->name),
                        wanted->name == 0 ? "" : name_text(NULL, wanted->name, &size));
    assert_int_equal(event->address, wanted->address);
    assert_int_equal(event->size, wanted->size);
    assert_int_equal(event->stack, wanted->stack);
    const struct record *record = &event->record;
    assert_int_equal(record->kind, wanted->record.kind);
    assert_int_equal(record->cut, wanted->record.cut);
    assert_int_equal(record->value_count, wanted->record.value_count);
    assert_memory_equal(record->values, wanted->record.values,
                        record->value_count * sizeof(int64_t));
    assert_int_equal(record->text_size, wanted->record.text_size);
    assert_memory_equal(record->text, wanted->record.text, record->text_size);
}

static size_t next_kept(const struct crafted *crafted, size_t index, uint64_t chunks)
{
    while (index < crafted->event_count && (chunks >> crafted->events[index].chunk & 1) == 0)
        index++;
    return index;
}

void expect_crafted_events(const struct crafted *crafted, struct trace_reader *reader,
                           uint64_t chunks)
{
    size_t next = next_kept(crafted, 0, chunks);
    uint32_t depth = 0;
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;) {
        depth += event->type == TRACE_BEGIN;
        depth -= event->type == TRACE_END;
        if (event->type == TRACE_THREAD_START || event->type == TRACE_THREAD_END ||
            event->flags != 0 || event->record.kind == RECORD_GAP)
            continue;
        assert_true(next < crafted->event_count);
        expect_event(&crafted->events[next].event, reader, event);
        assert_int_equal(depth, crafted->events[next].depth);
        next = next_kept(crafted, next + 1, chunks);
    }
    assert_int_equal(next, crafted->event_count);
    assert_int_equal(depth, 0);
}

void write_file(const char *path, const void *bytes, size_t size)
{
    /* Not O_TRUNC: ext4 then writes the file out as it is closed. */
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(write(descriptor, bytes, size), size);
    assert_int_equal(ftruncate(descriptor, (off_t)size), 0);
    close(descriptor);
}
