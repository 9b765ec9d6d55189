/* What the encoder knows of a lane between chunks: its place, its thread and its open spans. */
#ifndef FORMAT_ENCODE_LANE_STATE_H
#define FORMAT_ENCODE_LANE_STATE_H

#include "format/buffer.h"
#include "format/ring.h"

struct open_span {
    uint64_t tick;
    uint32_t name;
    uint32_t records_end; /* its begin's record, if kept, starts where its parent's ends */
};

struct lane_thread {
    uint32_t serial; /* 0: the lane has had no thread yet */
    int32_t tid;
    uint64_t start_tick;
    bool named; /* by the program, which outranks the kernel's name */
    bool has_exited;
    uint8_t name_size;
    char name[MAX_THREAD_NAME];
};

enum {
    LANE_RECORD_BYTES = 256 << 10
};

/* Large, but touched only as deep as spans nest: put it on fresh pages. */
struct lane_state {
    uint64_t position;
    uint64_t stamp;
    uint64_t tick;
    uint32_t depth;
    struct lane_thread thread;
    struct open_span spans[MAX_DEPTH + 1]; /* [0] is no span; [depth] is the innermost */
    uint8_t records[LANE_RECORD_BYTES];
};

static inline void lane_open_span(struct lane_state *lane, uint32_t name)
{
    lane->depth++;
    lane->spans[lane->depth] =
        (struct open_span){lane->tick, name, lane->spans[lane->depth - 1].records_end};
}

/* Keeps a stored record with the innermost span, if there is room. */
void lane_keep_record(struct lane_state *lane, const struct buffer *stored);

/* Keeps the outer spans, and stands in for those whose begins were lost. */
void lane_cross_gap(struct lane_state *lane, uint32_t kept_depth, uint32_t depth);

/* Returns whether the name changed. */
bool lane_name_thread(struct lane_thread *thread, const char *name, size_t size);

/* Tells the producer, and recovery, that all before the lane's position is dealt with. */
void lane_release(const struct lane_state *lane, struct ring_lane *ring);

#endif
