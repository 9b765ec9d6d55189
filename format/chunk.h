/* The layout of a trace file: a series of chunks (spec/trace.md). */
#ifndef FORMAT_CHUNK_H
#define FORMAT_CHUNK_H

#include <stdbool.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structs are stored as they are");

#define CHUNK_FRAME_MAGIC 0x184D2A5BU /* one of zstd's skippable frames */
#define CHUNK_SIGNATURE "passtrc\n"

enum {
    FORMAT_VERSION = 1,
    TICK_NS = 10, /* the unit of event times */

    CHUNK_FRAME_PREFIX = 8,  /* the magic and the frame's size */
    CHUNK_CHECKED_FROM = 20, /* where the header's checksum starts */
    CHUNK_MAX_HEADER = 4096,
    CHUNK_MAX_PART = 4 << 20,     /* one part, decompressed */
    CHUNK_MAX_PAYLOAD = 16 << 20, /* all parts, stored or decompressed */

    MAX_LANES = 4096,
    MAX_DEPTH = 65535,
    MAX_THREAD_NAME = 255,
    MAX_TRACE_FILES = 8, /* a flight recorder's trace and its parts */
};

#define MAX_TICKS ((uint64_t)1 << 59) /* nanoseconds then fit in int64_t */

enum chunk_type {
    CHUNK_FACTS = 1,
    CHUNK_EVENTS = 2,
    CHUNK_REQUIRED = 0x80, /* in an unknown type: refuse the trace rather than skip the chunk */
};

struct chunk_header {
    uint32_t frame_magic;
    uint32_t frame_size;
    char signature[8];
    uint32_t header_crc;
    uint16_t version;
    uint8_t type;
    uint8_t part_count;
    uint64_t recording_id;
    uint64_t sequence;
    uint32_t payload_crc;
    uint32_t payload_size;
    uint32_t lane;
    uint32_t event_count;
    uint64_t ring_begin;
    uint64_t ring_end;
    uint64_t first_tick;
    uint64_t last_tick;
};
_Static_assert(sizeof(struct chunk_header) == 88, "no padding");

enum part_id {
    PART_FACTS = 1,
    PART_THREADS = 2,
    PART_NAMES = 3,
    PART_STATE = 4,
    PART_OPS = 5,
    PART_TIMES = 6,
    PART_LONG_TIMES = 7,
    PART_NAME_REFS = 8,
    PART_VALUES = 9,
    PART_TEXTS = 10,
    PART_SIZES = 11,
    PART_ADDRESSES = 12,
    PART_STACKS = 13,
    PART_SITES = 14,
    PART_PLACES = 15,
    PART_RELEASED = 16,
    PART_COUNT,
};

enum {
    PART_REQUIRED = 1
}; /* on an unknown part: refuse the trace rather than skip the part */

struct chunk_part {
    uint16_t id;
    uint16_t flags;
    uint32_t stored_size;
    uint32_t size;
};
_Static_assert(sizeof(struct chunk_part) == 12, "no padding");

enum op {
    OP_END = 0,
    OP_BEGIN = 1,
    OP_RECORD = 2,
    OP_BEGIN_RECORD = 3,
    OP_END_RECORD = 4,
    OP_ALLOC = 5,
    OP_FREE = 6,
    /* The short forms, for the default heap. */
    OP_ALLOC_NEWEST = 7,
    OP_ALLOC_REUSED = 8,
    OP_ALLOC_FRESH = 9,
    OP_FREE_RECENT = 10,
    OP_FREE_NEXT = 11,
    OP_FREE_OLD = 12,
    OP_FIRST_NAMED_BEGIN = 16, /* from here on: a begin, with the name's index in the op */
};

enum {
    LONG_TIME = 255
}; /* in PART_TIMES: the rest of the delta is in PART_LONG_TIMES */

/* Lanes of chunks of facts. */
enum {
    SNAPSHOT_MARK = 1,     /* a snapshot's first */
    SNAPSHOT_PREAMBLE = 2, /* made for a snapshot, under the number of a chunk that it leaves out */
    RENEWAL_MARK = 3,      /* chunks that are missing before it were in files that were removed */
};

#define LOST_SPAN_NAME "(lost)"
#define PAUSED_SPAN_NAME "(paused)" /* of one that began in a pause */

static inline bool gap_is_sound(int64_t kept_depth, int64_t depth)
{
    return 0 <= kept_depth && kept_depth <= depth && depth <= MAX_DEPTH;
}

#endif
