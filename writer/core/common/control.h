/* How a host and its drain talk: words that follow the ring file's header. They are no part of the
 * format, and mean nothing once either side has gone. A drain may be in another, more privileged
 * process, so it checks whatever it reads here. All accesses are sequentially consistent, and each
 * request or answer is followed by its bell. */
#ifndef WRITER_CORE_COMMON_CONTROL_H
#define WRITER_CORE_COMMON_CONTROL_H

#include "format/ring.h"
#include "writer/core/common/ctl_box.h"
#include "writer/core/common/system.h"

/* The file grows by regions, end to end, each of whole pages. */
enum region_kind {
    REGION_LANE,
    REGION_LOG,
    REGION_SAMPLES,
    REGION_KINDS,
};

enum {
    MAX_SEGMENTS = RING_LOG_SEGMENTS, /* of the log, and of the samples */
    MAX_REGIONS = MAX_LANES + 2 * MAX_SEGMENTS,
    FIRST_SEGMENT_WORDS = 8192,
    REGION_KIND_SHIFT = 6,
    LANE_BUSY_WORDS = 4096, /* a lane that gets this far is likely to go round */
};

struct region {
    enum region_kind kind;
    uint64_t words; /* a power of two */
};

static inline uint64_t segment_words(uint32_t segment)
{
    return (uint64_t)FIRST_SEGMENT_WORDS << segment;
}

static inline size_t region_bytes(struct region region)
{
    return whole_pages(region.kind == REGION_LANE ? ring_lane_bytes(region.words)
                                                  : region.words * 8);
}

static inline uint8_t region_pack(struct region region)
{
    return (uint8_t)(region.kind << REGION_KIND_SHIFT | (unsigned)__builtin_ctzll(region.words));
}

static inline struct region region_unpack(uint8_t packed)
{
    return (struct region){packed >> REGION_KIND_SHIFT,
                           (uint64_t)1 << (packed & ((1 << REGION_KIND_SHIFT) - 1))};
}

/* A sampled block, for a flight recorder to list in each file. The drain lags behind the host, so
 * one that is freed stays until the drain has passed that moment. */
struct shared_sample {
    _Alignas(64) _Atomic uint64_t
        version; /* odd while in use; but for `freed`, the rest changes while even */
    _Atomic uint64_t heap;
    _Atomic int64_t values[SAMPLE_VALUE_COUNT];
    _Atomic uint64_t made;  /* stamps, as in the rings */
    _Atomic uint64_t freed; /* UINT64_MAX while it is live */
};

static inline uint64_t segment_samples(uint32_t segment)
{
    return segment_words(segment) * 8 / sizeof(struct shared_sample);
}

enum drain_request {
    REQUEST_FLUSH,
    REQUEST_LOOK, /* read now what /proc says of the host, which is about to end or to exec */
    REQUEST_SNAPSHOT,
    REQUEST_STOP, /* the ending is in the header */
    REQUEST_KINDS,
};

struct ring_control {
    /* First, so that it has the same place whatever else changes. */
    struct ctl_box ctl;
    struct tuning_board tuning;

    /* From the drain, before the host has the file. The times are on the drain's clocks. */
    int64_t start_time;
    int64_t start_wall_time;
    uint32_t uses_cycles;
    char boot_id[40];

    /* From the host. */
    struct bell work;
    _Atomic uint64_t most_lane_words; /* unless 0 or set by the user: what the host can afford */
    _Atomic uint64_t
        idle_head; /* unless 0: no trace is wanted if it ends well with its lane still here */
    _Atomic int32_t first_tid;       /* that began the recording; 0 if no core times are wanted */
    struct core_usage earlier_usage; /* of that thread, until then */
    _Atomic uint32_t has_started;    /* its identity is in the log */
    _Atomic uint32_t asked[REQUEST_KINDS];
    _Atomic uint32_t regions_asked[REGION_KINDS]; /* in all */
    _Atomic uint64_t trigger;          /* 0, or a trigger_word() until the drain takes it */
    _Atomic uint32_t further_triggers; /* that came while there was one */
    char own_status[2048]; /* with REQUEST_LOOK: empty, or its /proc/self/status if it does not wait
                            */

    /* From the drain. */
    struct bell progress;
    _Atomic uint32_t drain_tid; /* a robust futex: the kernel clears it if a collector is killed */
    _Atomic uint32_t seconds;   /* to pace retries */
    _Atomic uint64_t latest_stamp; /* of the events that have left the rings */
    _Atomic uint32_t done[REQUEST_KINDS];
    _Atomic int32_t write_error; /* the first, as -errno */
    _Atomic int32_t snapshot_error;
    _Atomic uint32_t refusals[REGION_KINDS];
    _Atomic uint32_t region_count;
    uint8_t regions[MAX_REGIONS]; /* see region_pack() */
};

enum {
    TRIGGER_NAME_BITS = 21,
    TRIGGER_TIME_NS = 100000,
};

/* A call of passtrace_trigger in one word, which a signal handler cannot tear. */
static inline uint64_t trigger_word(uint32_t name, int64_t time)
{
    return (uint64_t)time / TRIGGER_TIME_NS << TRIGGER_NAME_BITS |
           (name < NAME_UNKNOWN ? name : NAME_UNKNOWN);
}

static inline uint32_t trigger_word_name(uint64_t word)
{
    return (uint32_t)word & NAME_UNKNOWN;
}

static inline int64_t trigger_word_time(uint64_t word)
{
    return (int64_t)(word >> TRIGGER_NAME_BITS) * TRIGGER_TIME_NS;
}

static inline int64_t count_since(int64_t now, int64_t earlier)
{
    return earlier >= 0 && now >= earlier ? now - earlier : -1;
}

static inline struct core_usage usage_while_recorded(const struct ring_control *control,
                                                     int32_t tid, struct core_usage usage)
{
    const struct core_usage earlier = control->earlier_usage;
    if (tid != atomic_load(&control->first_tid))
        return usage;
    return (struct core_usage){count_since(usage.cpu, earlier.cpu),
                               count_since(usage.runnable, earlier.runnable)};
}

/* The start of a ring file. */
struct ring_front {
    struct ring_header header;
    struct ring_control control;
};

#endif
