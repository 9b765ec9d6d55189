/* What a drain writes: chunks of events from the lanes, and chunks of facts. */
#ifndef WRITER_DRAIN_OUTPUT_H
#define WRITER_DRAIN_OUTPUT_H

#include "format/encode/encoder.h"
#include "format/notice.h"
#include "writer/drain/log.h"
#include "writer/drain/snapshot.h"
#include "writer/drain/trace_file.h"

struct stack_batch {
    int64_t values[STACKS_VALUE_COUNT];
    uint32_t size;
    char text[RECORD_MAX_TEXT];
};

/* Large: put it on fresh pages. It serves one recording after another. */
struct output {
    struct trace_file trace;
    struct snapshot snapshot;
    struct log_cursor defined; /* the facts before this are in the trace */
    struct log_names names;
    struct clock_map clock; /* the ring file has a copy, for recovery */
    struct stack_batch batch;
    struct lane_state *lanes[MAX_LANES];
    int64_t thread_times[MAX_LANES]
                        [CORE_VALUE_COUNT]; /* for the next heartbeat, if with a serial */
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

/* Takes over the descriptor. */
void output_begin_snapshot(struct output *output, int descriptor);

void output_new_facts(struct output *output);
bool output_notices(struct output *output, const struct notice *notices, size_t count);

/* Here and below, `status` is a heartbeat's values, or NULL for none. */
void output_heartbeat(struct output *output, const int64_t *status);

/* In a flight recorder whose current file is full: goes on in the oldest, which then starts with
 * all that makes it readable alone. */
void output_rotate(struct output *output, const int64_t *status);

/* The last chunk, which repeats the process's identity. False if it could not be written. */
bool output_ending(struct output *output, const int64_t *status, struct host_ending ending);

#endif
