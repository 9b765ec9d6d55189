#include "writer/drain/output.h"

#include "writer/core/clock.h"
#include "writer/core/names.h"
#include "writer/stacks/samples.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int output_open(struct output *output, const struct settings *settings)
{
    struct recording *recording = the_recording();
    if (!chunk_builder_init(&output->encoder.builder))
        return -ENOMEM;
    const int error = trace_file_create(&output->trace, &output->ring, settings);
    if (error != 0)
        return error;
    recording->header->version = FORMAT_VERSION;
    recording->header->pid = getpid();
    recording->header->recording_id = output->trace.recording_id;
    output->encoder.lookup = names_lookup;
    output->encoder.clock = &recording->header->clock;
    probes_open(&output->probes);
    return 0;
}

void output_release(struct output *output)
{
    for (uint32_t i = 0; i < atomic_load(&the_recording()->lane_count); i++)
        pages_unmap(output->lanes[i], sizeof *output->lanes[i]);
    encoder_release(&output->encoder);
}

static void count_unwritten(uint64_t events)
{
    /* Relaxed: a running total. Not count_loss(), which does nothing during the last sweep. */
    atomic_fetch_add_explicit(&the_recording()->header->losses[LOSS_WRITE_FAILED], events,
                              memory_order_relaxed);
}

static bool append(struct output *output)
{
    int error = trace_file_append(&output->trace, &output->encoder.builder);
    while ((error == -ENOSPC || error == -EDQUOT) && !output->snapshot.is_active &&
           trace_file_give_up_oldest(&output->trace))
        error = trace_file_append(&output->trace, &output->encoder.builder);
    if (error != 0) {
        int none = 0;
        atomic_compare_exchange_strong(&the_recording()->write_error, &none, error);
        count_unwritten(output->encoder.builder.header.event_count);
    }
    return error == 0;
}

void output_lane(struct output *output, uint32_t number, uint64_t head)
{
    const struct lane *lane = &the_recording()->lanes[number];
    struct lane_state *state = output->lanes[number];
    const struct ring_span ring = {lane->ring->words, lane->capacity - 1};
    /* Chunks small enough to give room back soon, and to fit a flight recorder's files. */
    uint64_t max_words =
        lane->capacity / 2 < ENCODER_MAX_WORDS ? lane->capacity / 2 : ENCODER_MAX_WORDS;
    if (output->trace.file_budget != 0 && max_words > output->trace.file_budget / 16)
        max_words = output->trace.file_budget / 16;
    bool sound = head - state->position <= lane->capacity;
    if (sound) {
        sound = encode_lane(&output->encoder, number, state, ring, head, max_words);
        append(output);
    }
    if (!sound) {
        /* The host has written over its ring. The reader sees the positions jump. */
        count_unwritten(1);
        state->position = head;
    }
    lane_release(state, lane->ring);
}

static bool encode_lane_remainder(struct output *output, uint32_t number,
                                  const struct ring_open_gap *gap)
{
    const struct lane *lane = &the_recording()->lanes[number];
    struct lane_state *state = output->lanes[number];
    /* A thread that is still running may have gone on: its cells are then of later spans. */
    const bool is_at_head = atomic_load(&lane->ring->head) == state->position;
    const struct lane_remainder remainder = {gap, lane_cells(lane),
                                             is_at_head ? ring_cells_in_use(lane->ring) : 0};
    return encode_remainder(&output->encoder, number, state, &remainder);
}

void output_remainder(struct output *output, uint32_t number)
{
    if (encode_lane_remainder(output, number, &the_recording()->lanes[number].ring->gap))
        append(output);
}

/* The counts of open spans are in no chunk yet, so the snapshot gets chunks of its own for them. */
void output_begin_snapshot(struct output *output, const char *pattern)
{
    static const struct ring_open_gap no_gap;
    struct chunk_builder *builder = &output->encoder.builder;
    struct trace_file source = output->trace;
    struct buffer counts = {0};
    for (uint32_t i = 0; i < atomic_load(&the_recording()->lane_count); i++) {
        if (output->lanes[i] == NULL || !encode_lane_remainder(output, i, &no_gap))
            continue;
        output->lanes[i]->position = builder->header.ring_begin;
        if (atomic_load(&the_recording()->lanes[i].ring->head) == builder->header.ring_begin &&
            chunk_seal(builder, source.recording_id, source.next_sequence++))
            buffer_put(&counts, builder->sealed.bytes, builder->sealed.size);
    }
    snapshot_begin(&output->snapshot, &source, pattern, builder, &counts);
    buffer_release(&counts);
}

/* Stacks are most of the facts, and compress far better as few long records. */
static void put_stacks(struct output *output)
{
    struct stack_batch *batch = &output->batch;
    if (batch->size > 0)
        buffer_put_record(&output->encoder.builder.parts[PART_FACTS],
                          &(struct record){RECORD_STACKS, STACKS_VALUE_COUNT, false, batch->size,
                                           batch->values, batch->text});
    batch->size = 0;
}

static void batch_stacks(struct output *output, const struct record *record)
{
    struct stack_batch *batch = &output->batch;
    if (record->text_size > sizeof batch->text - batch->size)
        put_stacks(output);
    if (batch->size == 0) {
        batch->values[STACKS_FIRST] = record->values[STACKS_FIRST];
        batch->values[STACKS_COUNT] = 0;
    }
    memcpy(batch->text + batch->size, record->text, record->text_size);
    batch->size += record->text_size;
    batch->values[STACKS_COUNT] += record->values[STACKS_COUNT];
}

/* Adds facts from the log to the chunk being built. False if more remain than it should hold. */
static bool put_facts(struct output *output, struct definitions_cursor *cursor)
{
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    struct record record;
    bool done = false;
    while (!done && facts->size < FACTS_PER_CHUNK_BYTES) {
        done = !definitions_next(cursor, &record, &output->encoder.storage);
        if (!done && record.kind == RECORD_STACKS)
            batch_stacks(output, &record);
        else if (!done && record.kind != RECORD_NAME)
            buffer_put_record(facts, &record);
    }
    put_stacks(output);
    return done;
}

/* The log's first facts, which say who the process is. */
static void put_identity(struct output *output)
{
    struct definitions_cursor cursor = {0};
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    struct record record;
    while (facts->size < FACTS_PER_CHUNK_BYTES &&
           definitions_next(&cursor, &record, &output->encoder.storage) &&
           record.kind != RECORD_STACKS) {
        if (record.kind != RECORD_NAME && record.kind != RECORD_FRAME &&
            record.kind != RECORD_SOURCE_FRAME)
            buffer_put_record(facts, &record);
    }
}

static void append_live_samples(struct output *output)
{
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    uint32_t cursor = 0;
    for (bool more = true; more;) {
        chunk_begin(&output->encoder.builder, CHUNK_FACTS);
        struct sampled_block block;
        while (facts->size < FACTS_PER_CHUNK_BYTES && (more = samples_next(&cursor, &block))) {
            struct record record = {.kind = RECORD_LIVE_SAMPLE,
                                    .values = block.values,
                                    .value_count = SAMPLE_VALUE_COUNT};
            record.text = names_lookup(NULL, block.heap, &record.text_size);
            buffer_put_record(facts, &record);
        }
        if (facts->size > 0)
            append(output);
    }
}

void output_new_facts(struct output *output)
{
    for (bool done = false; !done;) {
        struct definitions_cursor cursor = output->defined;
        chunk_begin(&output->encoder.builder, CHUNK_FACTS);
        done = put_facts(output, &cursor);
        const struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
        if ((facts->size > 0 || facts->failed) && !append(output))
            return;
        output->defined = cursor;
    }
}

static void put_heartbeat(struct output *output)
{
    const struct recording *recording = the_recording();
    int64_t status[STATUS_VALUE_COUNT];
    probes_read_status(&output->probes, status);
    chunk_put_fact(&output->encoder.builder, RECORD_STATUS, status, STATUS_VALUE_COUNT);

    int64_t losses[LOSS_CAUSE_COUNT];
    bool any = false;
    for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        losses[cause] = (int64_t)atomic_load(&recording->header->losses[cause]);
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        if (output->lanes[i] != NULL)
            losses[LOSS_RING_FULL] += (int64_t)atomic_load(&recording->lanes[i].ring->dropped);
    }
    for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        any = any || losses[cause] != 0;
    if (any)
        chunk_put_fact(&output->encoder.builder, RECORD_LOSSES, losses, LOSS_CAUSE_COUNT);
}

void output_heartbeat(struct output *output)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    put_heartbeat(output);
    append(output);
}

static bool append_ending(struct output *output, enum ending ending, int code)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    put_identity(output);
    put_heartbeat(output);
    chunk_put_ending(&output->encoder.builder, clock_ns(CLOCK_MONOTONIC), ending, code);
    return append(output);
}

void output_rotate(struct output *output)
{
    append_ending(output, ENDING_RUNNING, -1);
    snapshot_save_file(&output->snapshot, trace_file_oldest(&output->trace));
    trace_file_reuse_oldest(&output->trace);

    output->defined = (struct definitions_cursor){0};
    output_new_facts(output);
    append_live_samples(output);
    output_new_facts(output); /* the stacks of the newest of those */
    const struct recording *recording = the_recording();
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        const struct lane_state *state = output->lanes[i];
        if (state != NULL && state->thread.serial != 0 &&
            atomic_load(&recording->lanes[i].owner) != 0)
            output_lane(output, i, state->position);
    }
    trace_file_end_preamble(&output->trace);
}

bool output_ending(struct output *output, enum ending ending, int code)
{
    trace_file_remove_unused(&output->trace);
    if (append_ending(output, ending, code))
        return true;

    /* The ring file stays, and tells the reader how the process ended and what was lost. */
    struct ring_header *header = the_recording()->header;
    header->ending_time = clock_ns(CLOCK_MONOTONIC);
    header->ending_code = code;
    atomic_store(&header->ending, (int32_t)ending);
    return false;
}
