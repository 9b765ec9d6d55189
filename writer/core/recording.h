/* What the host's threads and the drain thread share. */
#ifndef WRITER_RECORDING_H
#define WRITER_RECORDING_H

#include "format/ring.h"
#include "writer/core/settings.h"
#include "writer/core/system.h"

/* A ring, and the thread that writes to it. It outlives a recording for as long as its owner
 * might still be in the middle of an event. */
struct lane {
    _Atomic uint32_t generation; /* of the recording that it serves; 0 once that has ended */
    _Atomic pid_t owner;         /* 0: free */
    _Atomic bool exiting;        /* the owner has run its destructors: worth asking if it is gone */
    struct ring_lane *ring;      /* NULL: the slot is empty */
    uint64_t capacity;
    bool is_prefaulted;
};

enum {
    LANE_BUSY_WORDS = 4096
}; /* a lane that gets this far is likely to go round */

static inline struct ring_cell *lane_cells(const struct lane *lane)
{
    return (struct ring_cell *)&lane->ring->words[lane->capacity];
}

/* The bits of passtrace_recording. */
enum {
    WANTS_EVENTS = 1 << 0,
    WANTS_ALLOCATIONS = 1 << 1
};

/* It lives on pages that a fork wipes, so that even a child made without the fork handlers finds
 * nothing being recorded, and leaves its parent's files alone. */
struct recording {
    _Atomic uint32_t generation; /* differs for each start; 0 while stopped */
    _Atomic bool uses_cycles;
    _Atomic bool blocks_when_full;
    _Atomic uint32_t seconds; /* counted by the drain, to pace retries */
    _Atomic uint32_t last_thread_serial;
    struct ring_header *header; /* once mapped it stays, as plain memory between recordings */

    /* Requests to the drain, which answers by ringing `progress`. */
    struct bell work;
    struct bell progress;
    _Atomic uint32_t lane_waiters;
    _Atomic uint32_t lane_refusals;
    _Atomic uint64_t flushes_asked;
    _Atomic uint64_t flushes_done;
    _Atomic int write_error; /* the first, as -errno */
    _Atomic uint32_t log_segments_asked;
    _Atomic uint32_t log_segments_mapped;
    _Atomic uint32_t log_refusals;
    uint64_t *log_segments[RING_LOG_SEGMENTS];

    struct bell keeper; /* see writer/library/keeper.h */
    _Atomic bool keeper_waiting;
    _Atomic bool host_gone;

    _Atomic uint32_t lane_count; /* slots from here on were never used */
    struct lane lanes[MAX_LANES];
};

extern struct recording *_Atomic recording_pages;

static inline struct recording *the_recording(void)
{
    /* Relaxed: it changes once, from one zeroed struct to another. */
    return atomic_load_explicit(&recording_pages, memory_order_relaxed);
}

static inline uint32_t current_generation(void)
{
    /* Acquire: pairs with the release store in start_locked(), so that the recording is set up. */
    return atomic_load_explicit(&the_recording()->generation, memory_order_acquire);
}

/* Moves the recording to its own pages, once. 0 or -errno. */
int recording_prepare(void);

/* For the causes that are rare enough to share one counter between threads. */
void count_loss(enum loss_cause cause, uint64_t count);

/* Set while a thread runs the writer's own code, whose allocations are not the host's. */
extern THREAD_LOCAL bool inside_writer;

#endif
