/* Reads one lane's chunks as well-formed events: it starts and ends threads, and mends the
 * nesting across gaps and missing chunks (spec/trace.md, "Reading a lane"). */
#ifndef FORMAT_READ_EVENTS_LANE_READER_H
#define FORMAT_READ_EVENTS_LANE_READER_H

#include "format/read/events/decoder.h"
#include "format/read/process_facts.h"

/* What the lanes of a recording share. */
struct lane_context {
    struct catalog catalog;
    struct process_facts facts;
    struct texts texts;
    size_t loaded_bytes;
    bool is_followed; /* a lane that runs out of chunks may get more */
    bool failed;
    struct error error;
};

struct read_span {
    int64_t time;
    uint32_t name;
};

/* What is to be told before the next stored event. The steps come in the order of these fields. */
struct lane_plan {
    bool active;
    uint32_t close_to; /* the depth to end spans down to */
    uint8_t close_flags;
    int64_t close_time;
    uint8_t life_flags; /* of the root span's end and the thread's */
    bool ends_thread;
    bool ends_root;
    uint32_t starts_thread; /* its serial */
    bool starts_root;
    bool tells_gap;
    uint32_t open_to; /* the depth to begin spans up to */
    bool opens_from_state;
    bool tells_kept_from;
    int64_t time;
};

struct lane_reader {
    struct trace_event event;
    LIST(const struct chunk_place *) chunks;
    size_t next_chunk;
    bool has_event;  /* lane_reader_next() last gave true */
    bool is_waiting; /* `event` has only a time: that of a chunk which is not loaded yet */
    bool is_continuous;
    bool is_finished;
    uint64_t position;
    uint16_t window; /* of its latest chunk */
    struct decoder decoder;

    uint32_t thread_serial; /* 0: none */
    uint32_t thread;        /* the reader's number for it */
    bool thread_exited;
    int64_t time;
    LIST(struct read_span) open;

    struct lane_plan plan;
    int64_t unkept_dur;
    int64_t gap[GAP_VALUE_COUNT];
    int64_t core_times[CORE_SERIAL]; /* of its thread */
};

/* Sets `event`, or `is_waiting`. False at the lane's end, which for one that is followed is only
 * that of its chunks so far, or if the context has failed. */
bool lane_reader_next(struct lane_reader *lane, struct lane_context *context);
void lane_reader_release(struct lane_reader *lane);

#endif
