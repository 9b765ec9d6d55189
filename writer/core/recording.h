/* The host's side of a recording, which all its threads share. */
#ifndef WRITER_CORE_RECORDING_H
#define WRITER_CORE_RECORDING_H

#include "writer/core/common/control.h"
#include "writer/core/common/settings.h"

/* A ring, and the thread that writes to it. It outlives a recording for as long as its owner
 * might still be in the middle of an event. */
struct lane {
    _Atomic uint32_t generation; /* of the recording that it serves; 0 once that has ended */
    _Atomic pid_t owner;         /* 0: free */
    _Atomic bool exiting;        /* the owner has run its destructors: worth asking if it is gone */
    uint32_t capacity;
    struct ring_lane *ring; /* NULL: the slot is empty */
    /* The last stamp of the owner's common case. A stop or a fork makes it 0, so that the owner
     * need not look for either. */
    _Atomic uint64_t deadline;

    /* See writer/preload/sampling/sources.h. */
    _Atomic int cpu_timer; /* plus one */
    void *_Atomic perf_page;
};

static inline struct ring_cell *lane_cells(const struct lane *lane)
{
    return (struct ring_cell *)&lane->ring->words[lane->capacity];
}

/* The bits of passtrace_recording. */
enum {
    WANTS_EVENTS = 1 << 0,
    WANTS_ALLOCATIONS = 1 << 1
};

enum pause {
    PAUSE_NONE,
    PAUSE_MIDWAY,     /* begins and ends are still counted, for the spans that were open */
    PAUSE_FROM_START, /* none was, so the calls need not even be made */
};

/* It lives on pages that a fork wipes, so that even a child made without the fork handlers finds
 * nothing being recorded, and leaves its parent's files alone. */
struct recording {
    _Atomic uint32_t generation; /* differs for each start; 0 while stopped */
    _Atomic bool uses_cycles;
    _Atomic bool blocks_when_full;
    _Atomic bool is_collected; /* the drain is record's collector, and no thread of this process */
    _Atomic pid_t process;
    _Atomic uint32_t last_thread_serial;
    _Atomic uint32_t
        stalled_at;           /* the drain's count of progress when it was given up on, plus one */
    struct ring_front *front; /* once mapped it stays, as plain memory between recordings */

    /* See writer/library/retuning.h. */
    _Atomic uint64_t tuning_seal;
    _Atomic bool is_retuning;
    _Atomic bool has_started_paused;
    _Atomic uint8_t pause; /* enum pause */

    /* See writer/core/regions.h. */
    uint32_t mapping_generation;
    _Atomic bool is_mapping;
    uint8_t *unused_mapping;
    size_t unused_size;
    _Atomic uint32_t regions_known;
    _Atomic uint32_t region_counts[REGION_KINDS];
    void *segments[REGION_KINDS][MAX_SEGMENTS];

    _Atomic uint32_t next_lane_to_check;
    _Atomic uint32_t lane_waiters;
    _Atomic uint32_t lane_count; /* slots from here on were never used */
    struct lane lanes[MAX_LANES];
};

extern __attribute__((visibility("hidden"))) struct recording *_Atomic recording_pages;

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

/* Only once this process has begun a recording. */
static inline struct ring_control *the_control(void)
{
    return &the_recording()->front->control;
}

static inline enum pause current_pause(void)
{
    /* Relaxed: an event on the edge of a pause may fall on either side. */
    return atomic_load_explicit(&the_recording()->pause, memory_order_relaxed);
}

static inline bool tuning_has_changed(void)
{
    const struct recording *recording = the_recording();
    /* Relaxed: retuning_follow() looks again. */
    return recording->front != NULL &&
           atomic_load_explicit(&recording->front->control.tuning.seal, memory_order_relaxed) !=
               atomic_load_explicit(&recording->tuning_seal, memory_order_relaxed);
}

/* Moves the recording to its own pages, once. 0 or -errno. */
int recording_prepare(void);

/* Whether there is a recording, and this process's own: a child of vfork sees its parent's. */
bool recording_is_ours(void);

/* Whether this is such a child, which must leave the recording as it is. */
bool recording_is_borrowed(void);

/* The trace is wanted, even if no event follows. */
void recording_has_news(void);

/* For the causes that are rare enough to share one counter between threads. */
void count_loss(enum loss_cause cause, uint64_t count);

bool drain_is_gone(void);

/* Waits up to 0.1 s for the drain's progress to pass `count`. `*waited` starts at 0. False if there
 * is no point: the drain is gone, or is a collector that has stood still for long. */
bool await_drain(uint32_t count, int64_t *waited);

/* Returns a ticket for await_answer(), which is false if no answer will come. */
uint32_t ask_drain(enum drain_request request);
bool await_answer(enum drain_request request, uint32_t ticket);

/* What the core needs of the library around it, which sets these before its first start. */
extern struct recording_hooks {
    /* A forked child that has no recording yet starts one at its first event.
     * Returns the generation, or 0 if nothing is recorded. */
    uint32_t (*start_if_forked)(void);
    /* The collector was killed: a drain thread goes on, in a new trace. */
    void (*replace_collector)(void);
    void (*thread_joins)(void); /* it has just got a lane */
    void (*end_recording)(int status);
    void (*retune)(void);
} recording_hooks;

static inline void follow_tuning(void)
{
    if (__builtin_expect(tuning_has_changed(), 0))
        recording_hooks.retune();
}

/* Whether the preload library records the calls of malloc. */
extern _Atomic bool records_malloc;

/* Set while a thread runs the writer's own code, whose allocations are not the host's. */
extern THREAD_LOCAL bool inside_writer;

#endif
