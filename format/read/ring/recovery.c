/* Does for a ring file what its drain thread would have done. */
#include "format/read/ring/image.h"

#include "format/encode/encoder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct recoverer {
    const struct ring_image *image;
    const struct recovery *recovery;
    struct problems *problems;
    uint64_t sequence;
    uint64_t last_tick;
    uint32_t name_positions[NAME_UNKNOWN + 1]; /* in the log, plus one */
    struct lane_state lane;
    struct encoder encoder;
};

static const char *logged_name(const void *context, uint32_t name, uint32_t *size)
{
    const struct recoverer *recoverer = context;
    if (recoverer->name_positions[name] == 0) {
        if (name != NAME_UNKNOWN)
            problems_add(recoverer->problems, PROBLEM_UNKNOWN_NAME, 1,
                         "the ring file has no text for name %" PRIu32, name);
        return NULL;
    }
    /* A name's record: its shape, one value, then the text. */
    const uint64_t *record = &recoverer->image->log.items[recoverer->name_positions[name] - 1];
    *size = (uint32_t)(record[0] >> 32);
    return (const char *)&record[2];
}

static bool write_chunk(struct recoverer *recoverer)
{
    struct chunk_builder *builder = &recoverer->encoder.builder;
    if (!chunk_seal(builder, recoverer->image->header->recording_id, recoverer->sequence++)) {
        errno = ENOMEM;
        return false;
    }
    for (size_t done = 0; done < builder->sealed.size;) {
        const ssize_t written = write(recoverer->recovery->output, builder->sealed.bytes + done,
                                      builder->sealed.size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* The facts may be in the trace already: a reader takes each only once. */
static bool recover_log(struct recoverer *recoverer)
{
    struct chunk_builder *builder = &recoverer->encoder.builder;
    const struct ring_span log = {recoverer->image->log.items, UINT64_MAX};
    const uint64_t end = recoverer->image->log.count;
    chunk_begin(builder, CHUNK_FACTS);
    for (uint64_t position = 0; position < end;) {
        const uint64_t start = position;
        struct record record;
        if (!ring_get_record(log, &position, end, &record, &recoverer->encoder.storage)) {
            problems_add(recoverer->problems, PROBLEM_DAMAGED_RING, 1,
                         "the ring file's names are damaged from word %" PRIu64 " on", start);
            break;
        }
        if (record.kind != RECORD_NAME)
            buffer_put_record(&builder->parts[PART_FACTS], &record);
        else if (record.value_count == 1 && (uint64_t)record.values[0] < NAME_UNKNOWN &&
                 start < UINT32_MAX)
            recoverer->name_positions[record.values[0]] = (uint32_t)start + 1;
        if (builder->parts[PART_FACTS].size >= FACTS_PER_CHUNK_BYTES) {
            if (!write_chunk(recoverer))
                return false;
            chunk_begin(builder, CHUNK_FACTS);
        }
    }
    return write_chunk(recoverer);
}

/* The spans open at the checkpoint get no names here. The reader knows them from the chunk before.
 */
static void restore(struct lane_state *lane, const struct ring_checkpoint *start)
{
    lane->position = 0;
    lane->stamp = start->stamp;
    lane->tick = 0;
    lane->depth = 0;
    lane->thread = (struct lane_thread){
        .serial = start->thread_serial, .tid = start->tid, .named = start->thread_named != 0};
    lane_cross_gap(lane, 0, start->thread_serial == 0 ? 0 : start->depth);
}

static bool write_events(struct recoverer *recoverer, uint64_t base)
{
    struct chunk_header *header = &recoverer->encoder.builder.header;
    header->ring_begin += base;
    header->ring_end += base;
    if (header->last_tick > recoverer->last_tick)
        recoverer->last_tick = header->last_tick;
    return write_chunk(recoverer);
}

/* The image's words start at 0, so positions here are relative to its checkpoint. */
static bool recover_lane(struct recoverer *recoverer, const struct lane_image *image)
{
    struct encoder *encoder = &recoverer->encoder;
    struct lane_state *lane = &recoverer->lane;
    const struct ring_span words = {image->words, UINT64_MAX};
    const uint64_t base = image->start.position;
    const uint64_t written = recoverer->recovery->lane_ends[image->number];
    if (written > image->head)
        return true;
    const uint64_t skipped = written > base ? written - base : 0;
    const uint64_t head = image->head - base;
    restore(lane, &image->start);
    if (image->start.thread_serial != 0) {
        const struct clock_line line = clock_map_line(encoder->clock, lane->stamp);
        const uint64_t tick = clock_line_tick(&line, lane->stamp);
        lane->tick = tick < encoder->tick_limit ? tick : encoder->tick_limit;
    }

    /* A kill between a chunk's write and the checkpoint leaves events in both files. */
    bool sound = true;
    while (sound && lane->position < skipped)
        sound = encode_lane(encoder, image->number, lane, words, skipped, ENCODER_MAX_WORDS);
    while (sound && lane->position < head) {
        sound = encode_lane(encoder, image->number, lane, words, head, ENCODER_MAX_WORDS);
        if (encoder->builder.header.event_count > 0 && !write_events(recoverer, base))
            return false;
    }
    if (!sound) {
        problems_add(recoverer->problems, PROBLEM_DAMAGED_RING, 1,
                     "the last %" PRIu64 " words of the ring file's lane %" PRIu32
                     " are no events, as after a power cut, and were skipped",
                     head - lane->position, image->number);
        return true;
    }
    struct ring_open_gap gap;
    memcpy(&gap, &image->gap, sizeof gap);
    gap.position -= base;
    const struct lane_remainder remainder = {&gap, image->cells, image->cell_count, &image->wait};
    return !encode_remainder(encoder, image->number, lane, &remainder) ||
           write_events(recoverer, base);
}

static bool write_ending(struct recoverer *recoverer)
{
    const struct ring_image *image = recoverer->image;
    const struct ring_header *header = image->header;
    struct chunk_builder *builder = &recoverer->encoder.builder;
    chunk_begin(builder, CHUNK_FACTS);

    uint64_t losses[LOSS_CAUSE_COUNT];
    for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        losses[cause] = header->losses[cause];
    for (size_t i = 0; i < image->lanes.count; i++)
        losses[LOSS_RING_FULL] += image->lanes.items[i].dropped;
    chunk_put_fact(builder, RECORD_LOSSES, (const int64_t *)losses, LOSS_CAUSE_COUNT);

    int64_t ending[ENDING_VALUE_COUNT] = {
        [ENDING_TIME] = (int64_t)(recoverer->last_tick * TICK_NS),
        [ENDING_HOW] = image->is_alive ? ENDING_RUNNING : recoverer->recovery->ending,
        [ENDING_CODE] = image->is_alive ? -1 : recoverer->recovery->ending_code,
    };
    if (!image->is_alive && header->ending != ENDING_UNKNOWN) {
        ending[ENDING_TIME] = header->ending_time;
        ending[ENDING_HOW] = header->ending;
        ending[ENDING_CODE] = header->ending_code;
    }
    chunk_put_fact(builder, RECORD_ENDING, ending, ENDING_VALUE_COUNT);
    return write_chunk(recoverer);
}

bool ring_image_recover(const struct ring_image *image, const struct recovery *recovery,
                        struct problems *problems)
{
    struct recoverer *recoverer = pages_map(sizeof *recoverer);
    if (recoverer == NULL)
        return false;
    recoverer->image = image;
    recoverer->recovery = recovery;
    recoverer->problems = problems;
    recoverer->sequence = recovery->next_sequence;
    recoverer->encoder.lookup = logged_name;
    recoverer->encoder.lookup_context = recoverer;
    recoverer->encoder.clock = &image->header->clock;
    recoverer->encoder.tick_limit = MAX_TICKS - 1;

    bool done = chunk_builder_init(&recoverer->encoder.builder) && recover_log(recoverer);
    for (size_t i = 0; done && i < image->lanes.count; i++)
        done = recover_lane(recoverer, &image->lanes.items[i]);
    done = done && write_ending(recoverer);
    const int saved_errno = errno;
    encoder_release(&recoverer->encoder);
    pages_unmap(recoverer, sizeof *recoverer);
    errno = saved_errno;
    return done;
}
