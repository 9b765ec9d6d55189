/* What the drain thread writes: chunks of events from the lanes, and chunks of facts. */
#ifndef WRITER_OUTPUT_H
#define WRITER_OUTPUT_H

#include "format/encoder.h"
#include "writer/core/definitions.h"
#include "writer/core/facts.h"
#include "writer/drain/snapshot.h"
#include "writer/drain/trace_file.h"

struct stack_batch {
    int64_t values[STACKS_VALUE_COUNT];
    uint32_t size;
    char text[RECORD_MAX_TEXT];
};

/* Large: put it on fresh pages. */
struct output {
    struct trace_file trace;
    struct ring_file ring;
    struct snapshot snapshot;
    struct probes probes;
    struct definitions_cursor defined;   /* the facts before this are in the trace */
    struct lane_state *lanes[MAX_LANES]; /* NULL where this recording has no lane */
    struct stack_batch batch;
    struct encoder encoder;
};

/* 0 or -errno; after an error, nothing is left on disk. */
int output_open(struct output *output, const struct settings *settings);
void output_release(struct output *output);

/* One chunk of the lane's events below `head`; with none, of its state. Whether or not the write
 * works, the events leave the ring, so that no thread blocks for ever on a full disk. */
void output_lane(struct output *output, uint32_t number, uint64_t head);
void output_remainder(struct output *output, uint32_t number);

void output_begin_snapshot(struct output *output, const char *pattern);

void output_new_facts(struct output *output);
void output_heartbeat(struct output *output);

/* In a flight recorder whose current file is full: goes on in the oldest, which then starts with
 * all that makes it readable alone. */
void output_rotate(struct output *output);

/* The last chunk, which repeats the process's identity. False if it could not be written. */
bool output_ending(struct output *output, enum ending ending, int code);

#endif
