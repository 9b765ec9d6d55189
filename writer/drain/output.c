#include "writer/drain/output.h"

#include "writer/core/common/clock.h"

#include <errno.h>
#include <string.h>

bool output_init(struct output *output)
{
    output->encoder.lookup = log_names_lookup;
    output->encoder.lookup_context = &output->names;
    output->encoder.clock = &output->clock;
    output->lanes[0] = pages_map(sizeof *output->lanes[0]);
    return output->lanes[0] != NULL && chunk_builder_init(&output->encoder.builder);
}

void output_release(struct output *output)
{
    log_names_release(&output->names);
    pages_unmap(output->lanes[0], sizeof *output->lanes[0]);
    encoder_release(&output->encoder);
}

static struct ring_header *header_of(const struct output *output)
{
    return &output->ring.front->header;
}

int output_open(struct output *output, const struct drain_job *job)
{
    const int error = trace_file_create(&output->trace, &output->ring, job);
    if (error != 0)
        return error;
    header_of(output)->version = FORMAT_VERSION;
    header_of(output)->pid = job->host.pid;
    header_of(output)->recording_id = output->trace.recording_id;
    output->defined = (struct log_cursor){0};
    output->latest_stamp = output->latest_tick = 0;
    output->tuning = (struct tuning){0};
    history_begin(&output->history, output->trace.file_budget);
    atomic_store(&output->clock.count, 0);
    memset(output->lanes[0], 0, offsetof(struct lane_state, spans));
    output->encoder.is_only_lane = true;
    return 0;
}

void output_close(struct output *output)
{
    memset(output->thread_times, 0, output_lane_count(output) * sizeof output->thread_times[0]);
    for (uint32_t i = 1; i < MAX_LANES && output->lanes[i] != NULL; i++) {
        pages_unmap(output->lanes[i], sizeof *output->lanes[i]);
        output->lanes[i] = NULL;
    }
    log_names_clear(&output->names);
    unpaired_clear(&output->encoder.requests);
    if (!output->ring.is_spent)
        ring_file_close(&output->ring);
    trace_file_close(&output->trace);
}

int output_add_lane(struct output *output)
{
    if (output_lane_count(output) == MAX_LANES)
        return -EMFILE;
    struct lane_state **state = &output->lanes[output_lane_count(output)];
    if (*state == NULL && (*state = pages_map(sizeof **state)) == NULL)
        return -ENOMEM;
    output->encoder.is_only_lane = false;
    return ring_file_add(&output->ring, REGION_LANE);
}

void output_add_anchor(struct output *output, struct clock_anchor anchor)
{
    clock_map_add(&output->clock, anchor);
    clock_map_add(&header_of(output)->clock, anchor);
    output->encoder.tick_limit = anchor.tick;
}

static void count_unwritten(const struct output *output, uint64_t events)
{
    /* Relaxed: a running total. */
    atomic_fetch_add_explicit(&header_of(output)->losses[LOSS_WRITE_FAILED], events,
                              memory_order_relaxed);
}

static bool is_being_copied(const struct output *output)
{
    return output->snapshots[SNAPSHOT_AWAITED].is_active ||
           output->snapshots[SNAPSHOT_TRIGGERED].is_active;
}

static bool put_aside(struct output *output)
{
    const struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    const uint32_t size = (uint32_t)facts->size;
    buffer_put(output->aside, &size, sizeof size);
    buffer_put(output->aside, facts->bytes, size);
    output->aside->failed |= facts->failed;
    return !output->aside->failed;
}

static bool append(struct output *output)
{
    if (output->aside != NULL)
        return put_aside(output);
    int error = trace_file_append(&output->trace, &output->encoder.builder);
    while ((error == -ENOSPC || error == -EDQUOT) && !is_being_copied(output) &&
           trace_file_give_up_oldest(&output->trace))
        error = trace_file_append(&output->trace, &output->encoder.builder);
    if (error != 0) {
        int none = 0;
        atomic_compare_exchange_strong(&output->ring.front->control.write_error, &none, error);
        count_unwritten(output, output->encoder.builder.header.event_count);
    }
    return error == 0;
}

void output_lane(struct output *output, uint32_t number, uint64_t head)
{
    const uint64_t capacity = output->ring.lanes[number].words;
    struct lane_state *state = output->lanes[number];
    const struct ring_span ring = {output_ring(output, number)->words, capacity - 1};
    /* Chunks small enough to give room back soon, and to fit a flight recorder's files. */
    uint64_t max_words = capacity / 2 < ENCODER_MAX_WORDS ? capacity / 2 : ENCODER_MAX_WORDS;
    if (output->trace.file_budget != 0 && max_words > output->trace.file_budget / 16)
        max_words = output->trace.file_budget / 16;
    bool sound = head - state->position <= capacity;
    if (sound) {
        sound = encode_lane(&output->encoder, number, state, ring, head, max_words);
        append(output);
    }
    if (!sound) {
        /* The host has written over its ring. The reader sees the positions jump. */
        count_unwritten(output, 1);
        state->position = head;
    }
    if (state->tick > output->latest_tick)
        output->latest_tick = state->tick;
    if (state->stamp > output->latest_stamp) {
        output->latest_stamp = state->stamp;
        atomic_store(&output->ring.front->control.latest_stamp, state->stamp);
    }
    lane_release(state, output_ring(output, number));
}

static bool encode_lane_remainder(struct output *output, uint32_t number,
                                  const struct ring_open_gap *gap)
{
    const struct ring_lane *ring = output_ring(output, number);
    struct lane_state *state = output->lanes[number];
    /* A thread that is still running may have gone on: its cells are then of later spans. */
    struct ring_open_wait wait;
    ring_read_wait(ring, &wait);
    const bool is_at_head = atomic_load(&ring->head) == state->position;
    if (!is_at_head)
        wait.start = 0;
    const struct lane_remainder remainder = {
        gap, (const struct ring_cell *)&ring->words[output->ring.lanes[number].words],
        is_at_head ? ring_cells_in_use(ring) : 0, &wait};
    return encode_remainder(&output->encoder, number, state, &remainder);
}

void output_remainder(struct output *output, uint32_t number)
{
    if (encode_lane_remainder(output, number, &output_ring(output, number)->gap))
        append(output);
}

void output_thread_states(struct output *output)
{
    for (uint32_t i = 0; i < output_lane_count(output); i++) {
        const struct lane_state *state = output->lanes[i];
        if (state->thread.serial != 0 && !state->thread.has_exited)
            output_lane(output, i, state->position);
    }
}

/* Open waits and the counts of open spans are in no chunk yet, so the snapshot gets its own. */
void output_begin_snapshot(struct output *output, enum snapshot_kind kind,
                           struct snapshot_plan *plan)
{
    static const struct ring_open_gap no_gap;
    struct chunk_builder *builder = &output->encoder.builder;
    struct trace_file source = output->trace;
    for (uint32_t i = 0; i < output_lane_count(output); i++) {
        if (!encode_lane_remainder(output, i, &no_gap))
            continue;
        output->lanes[i]->position = builder->header.ring_begin;
        if (atomic_load(&output_ring(output, i)->head) == builder->header.ring_begin &&
            chunk_seal(builder, source.recording_id, source.next_sequence++))
            buffer_put(&plan->chunks, builder->sealed.bytes, builder->sealed.size);
    }
    snapshot_begin(&output->snapshots[kind], &source, builder, plan);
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
        batch->values[STACKS_FIRST] = record_value(record, STACKS_FIRST, 0);
        batch->values[STACKS_COUNT] = 0;
    }
    memcpy(batch->text + batch->size, record->text, record->text_size);
    batch->size += record->text_size;
    batch->values[STACKS_COUNT] += (uint32_t)record_value(record, STACKS_COUNT, 0);
}

/* Adds facts from the log to the chunk being built. False if more remain than it should hold. */
static bool put_facts(struct output *output, struct log_cursor *cursor)
{
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    struct record record;
    bool done = false;
    while (!done && facts->size < FACTS_PER_CHUNK_BYTES) {
        done = !log_next(&output->ring, cursor, &record, &output->encoder.storage);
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
    struct log_cursor cursor = {0};
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    struct record record;
    while (facts->size < FACTS_PER_CHUNK_BYTES &&
           log_next(&output->ring, &cursor, &record, &output->encoder.storage) &&
           record.kind != RECORD_STACKS) {
        if (record.kind != RECORD_NAME && record.kind != RECORD_FRAME &&
            record.kind != RECORD_SOURCE_FRAME)
            buffer_put_record(facts, &record);
    }
}

/* False unless it was live at that stamp. Sequentially consistent: pairs with share() of
 * writer/stacks/samples.c.
 */
static bool read_sample(const struct shared_sample *shared, uint64_t stamp, uint32_t *heap,
                        int64_t values[SAMPLE_VALUE_COUNT])
{
    const uint64_t version = atomic_load(&shared->version);
    if (version % 2 == 0 || atomic_load(&shared->made) > stamp ||
        atomic_load(&shared->freed) <= stamp)
        return false;
    *heap = (uint32_t)atomic_load(&shared->heap);
    for (int i = 0; i < SAMPLE_VALUE_COUNT; i++)
        values[i] = atomic_load(&shared->values[i]);
    return atomic_load(&shared->version) == version;
}

/* With a name as its text. */
static void append_named(struct output *output, struct record record, uint32_t name)
{
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    log_names_catch_up(&output->names, &output->ring, &output->encoder.storage);
    record.text = log_names_lookup(&output->names, name, &record.text_size);
    buffer_put_record(facts, &record);
    if (facts->size >= FACTS_PER_CHUNK_BYTES) {
        append(output);
        chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    }
}

/* No lane lags by seconds, so an end that old has no begin to come. The list must leave a flight
 * recorder's file room for events. */
static void append_unpaired(struct output *output)
{
    enum {
        LONGEST_LAG_TICKS = 10 * (NS_PER_SECOND / TICK_NS),
        BUDGET_PER_REQUEST = 32,
    };
    const uint64_t stale =
        output->latest_tick > LONGEST_LAG_TICKS ? output->latest_tick - LONGEST_LAG_TICKS : 0;
    const uint64_t budget = output->trace.file_budget;
    uint32_t position = 0;
    for (uint64_t left = budget != 0 ? budget / BUDGET_PER_REQUEST : UINT64_MAX; left > 0; left--) {
        const struct request_mark *mark =
            unpaired_next(&output->encoder.requests, &position, stale);
        if (mark == NULL)
            return;
        const int64_t values[UNPAIRED_VALUE_COUNT] = {[UNPAIRED_ID] = (int64_t)mark->id,
                                                      [UNPAIRED_TIME] =
                                                          (int64_t)(mark->tick * TICK_NS),
                                                      [UNPAIRED_IS_END] = mark->is_end};
        append_named(output,
                     (struct record){RECORD_UNPAIRED, UNPAIRED_VALUE_COUNT, .values = values},
                     mark->name);
    }
}

/* What outlives the events so far: the history of heartbeats, sampled blocks and requests. It is as
 * of the last of those events, since the rings may hold much that is later. */
static void append_live(struct output *output)
{
    struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    const int64_t time = (int64_t)(output->latest_tick * TICK_NS);
    chunk_put_fact(&output->encoder.builder, RECORD_FILE_START, &time, 1);
    for (uint32_t i = 0; i < output->history.count; i++)
        chunk_put_fact(&output->encoder.builder, RECORD_STATUS, output->history.beats[i],
                       STATUS_VALUE_COUNT);
    for (uint32_t segment = 0; segment < output->ring.counts[REGION_SAMPLES]; segment++) {
        const struct shared_sample *samples =
            output->ring.segments[REGION_SAMPLES][segment].mapping;
        for (uint64_t i = 0; i < segment_samples(segment); i++) {
            uint32_t heap = 0;
            int64_t values[SAMPLE_VALUE_COUNT];
            if (!read_sample(&samples[i], output->latest_stamp, &heap, values))
                continue;
            append_named(output,
                         (struct record){RECORD_LIVE_SAMPLE, SAMPLE_VALUE_COUNT, .values = values},
                         heap);
        }
    }
    append_unpaired(output);
    if (facts->size > 0)
        append(output);
}

void output_new_facts(struct output *output)
{
    log_names_catch_up(&output->names, &output->ring, &output->encoder.storage);
    for (bool done = false; !done;) {
        struct log_cursor cursor = output->defined;
        chunk_begin(&output->encoder.builder, CHUNK_FACTS);
        done = put_facts(output, &cursor);
        const struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
        if ((facts->size > 0 || facts->failed) && !append(output))
            return;
        output->defined = cursor;
    }
}

void output_set_aside(struct output *output, enum aside_kind kind, struct buffer *aside)
{
    const struct log_cursor defined = output->defined;
    output->aside = aside;
    output->defined = (struct log_cursor){0};
    if (kind == ASIDE_FACTS) {
        output_new_facts(output);
    } else {
        output_tuning(output);
        append_live(output);
    }
    output->defined = defined;
    output->aside = NULL;
}

struct buffer *output_begin_facts(struct output *output)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    return &output->encoder.builder.parts[PART_FACTS];
}

bool output_end_facts(struct output *output)
{
    const struct buffer *facts = &output->encoder.builder.parts[PART_FACTS];
    return (facts->size == 0 && !facts->failed) || append(output);
}

void output_tuning(struct output *output)
{
    if (output->tuning.of[TUNING_SERIAL] == 0)
        return;
    if (output->tuning.of[TUNING_PAUSED] != 0)
        unpaired_note_gap(&output->encoder.requests,
                          (uint64_t)output->tuning.of[TUNING_TIME] / TICK_NS);
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    chunk_put_fact(&output->encoder.builder, RECORD_TUNING, output->tuning.of, TUNING_VALUE_COUNT);
    append(output);
}

bool output_notices(struct output *output, const struct notice *notices, size_t count)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    for (size_t i = 0; i < count; i++) {
        int64_t values[NOTICE_VALUE_COUNT];
        const struct record record = notice_record(&notices[i], values);
        buffer_put_record(&output->encoder.builder.parts[PART_FACTS], &record);
    }
    return append(output);
}

static void put_heartbeat(struct output *output, const int64_t *status)
{
    for (uint32_t i = 0; i < output_lane_count(output); i++) {
        int64_t *times = output->thread_times[i];
        if (times[CORE_SERIAL] != 0)
            chunk_put_fact(&output->encoder.builder, RECORD_THREAD_TIMES, times, CORE_VALUE_COUNT);
        times[CORE_SERIAL] = 0;
    }
    if (status != NULL)
        chunk_put_fact(&output->encoder.builder, RECORD_STATUS, status, STATUS_VALUE_COUNT);

    uint64_t losses[LOSS_CAUSE_COUNT];
    bool any = false;
    for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        losses[cause] = atomic_load(&header_of(output)->losses[cause]);
    for (uint32_t i = 0; i < output_lane_count(output); i++)
        losses[LOSS_RING_FULL] += atomic_load(&output_ring(output, i)->dropped);
    for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        any = any || losses[cause] != 0;
    if (any)
        chunk_put_fact(&output->encoder.builder, RECORD_LOSSES, (const int64_t *)losses,
                       LOSS_CAUSE_COUNT);
}

void output_heartbeat(struct output *output, const int64_t *status)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    put_heartbeat(output, status);
    append(output);
}

static bool append_ending(struct output *output, const int64_t *status, struct host_ending ending)
{
    chunk_begin(&output->encoder.builder, CHUNK_FACTS);
    put_identity(output);
    put_heartbeat(output, status);
    chunk_put_ending(&output->encoder.builder, ending.time, ending.how, ending.code);
    return append(output);
}

void output_rotate(struct output *output, const int64_t *status)
{
    append_ending(output, status,
                  (struct host_ending){ENDING_RUNNING, -1, clock_ns(CLOCK_MONOTONIC)});
    for (enum snapshot_kind kind = 0; kind < SNAPSHOT_KINDS; kind++)
        snapshot_save_file(&output->snapshots[kind], trace_file_oldest(&output->trace));
    trace_file_reuse_oldest(&output->trace);
    output_begin_file(output);
}

void output_begin_file(struct output *output)
{
    output->defined = (struct log_cursor){0};
    output_new_facts(output);
    output_tuning(output);
    append_live(output);
    output_new_facts(output); /* the stacks of the newest of those */
    output_thread_states(output);
    trace_file_end_preamble(&output->trace);
}

bool output_ending(struct output *output, const int64_t *status, struct host_ending ending)
{
    trace_file_remove_unused(&output->trace);
    if (append_ending(output, status, ending))
        return true;

    /* The ring file stays, and tells the reader how the process ended and what was lost. */
    struct ring_header *header = header_of(output);
    header->ending_time = ending.time;
    header->ending_code = ending.code;
    atomic_store(&header->ending, (int32_t)ending.how);
    return false;
}
