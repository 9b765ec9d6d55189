/* What a drain writes: chunks of events from the lanes, and chunks of facts. */
#ifndef WRITER_DRAIN_OUTPUT_H
#define WRITER_DRAIN_OUTPUT_H

#include "format/encode/encoder.h"
#include "format/notice.h"
#include "writer/drain/heartbeat/history.h"
#include "writer/drain/log.h"
#include "writer/drain/snapshot.h"
#include "writer/drain/trace_file.h"

struct stack_batch {
    int64_t values[STACKS_VALUE_COUNT];
    uint32_t size;
    char text[RECORD_MAX_TEXT];
};

/* One of each may be written at a time. */
enum snapshot_kind {
    SNAPSHOT_AWAITED, /* by passtrace_snapshot */
    SNAPSHOT_TRIGGERED,
    SNAPSHOT_KINDS,
};

/* Large: put it on fresh pages. It serves one recording after another. */
struct output {
    struct trace_file trace;
    struct snapshot snapshots[SNAPSHOT_KINDS];
    struct buffer *aside;      /* unless NULL: gets the chunks of facts, in the trace's place */
    struct log_cursor defined; /* the facts before this are in the trace */
    struct log_names names;
    struct clock_map clock; /* the ring file has a copy, for recovery */
    uint64_t latest_stamp;  /* of the events that have left the rings */
    uint64_t latest_tick;
    struct tuning tuning; /* the ring file has a copy, for the host */
    struct stack_batch batch;
    struct lane_state *lanes[MAX_LANES];
    int64_t thread_times[MAX_LANES]
                        [CORE_VALUE_COUNT]; /* for the next heartbeat, if with a serial */
    struct history history;
    struct ring_file ring;
    struct encoder encoder;
};

/* False if there is no memory. Release it whatever the result. */
bool output_init(struct output *output);
void output_release(struct output *output);

/* 0 or -errno; after an error, nothing is left on disk. */
int output_open(struct output *output, const struct drain_job *job);
void output_close(struct output *output);

static inline uint32_t output_lane_count(const struct output *output)
{
    return output->ring.counts[REGION_LANE];
}

static inline struct ring_lane *output_ring(const struct output *output, uint32_t number)
{
    return output->ring.lanes[number].mapping;
}

/* 0 or -errno. */
int output_add_lane(struct output *output);
void output_add_anchor(struct output *output, struct clock_anchor anchor);

/* One chunk of the lane's events below `head`; with none, of its state. Whether or not the write
 * works, the events leave the ring, so that no thread blocks for ever on a full disk. */
void output_lane(struct output *output, uint32_t number, uint64_t head);
void output_remainder(struct output *output, uint32_t number);

/* A chunk of its state for each thread that lives. */
void output_thread_states(struct output *output);

/* See snapshot_begin(). */
void output_begin_snapshot(struct output *output, enum snapshot_kind kind,
                           struct snapshot_plan *plan);

/* The parts of what a rotated file starts with. */
enum aside_kind {
    ASIDE_FACTS,
    ASIDE_LIVE_SAMPLES,
};

/* Adds them to a buffer and not to the trace: for each chunk, a uint32_t size and its facts. */
void output_set_aside(struct output *output, enum aside_kind kind, struct buffer *aside);

/* A chunk of the caller's own facts, if it puts any. False if it could not be written. */
struct buffer *output_begin_facts(struct output *output);
bool output_end_facts(struct output *output);

void output_new_facts(struct output *output);

/* The last change of the tuning, if there was any. */
void output_tuning(struct output *output);

bool output_notices(struct output *output, const struct notice *notices, size_t count);

/* Here and below, `status` is a heartbeat's values, or NULL for none. */
void output_heartbeat(struct output *output, const int64_t *status);

/* In a flight recorder whose current file is full: goes on in the oldest, which then starts with
 * all that makes it readable alone. */
void output_rotate(struct output *output, const int64_t *status);

/* Writes that start, in a current file that is empty. */
void output_begin_file(struct output *output);

/* The last chunk, which repeats the process's identity. False if it could not be written. */
bool output_ending(struct output *output, const int64_t *status, struct host_ending ending);

#endif
