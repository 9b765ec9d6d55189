/* The layout of a ring file (spec/ring.md). */
#ifndef FORMAT_RING_H
#define FORMAT_RING_H

#include "format/chunk.h"
#include "format/clock_map.h"
#include "format/record.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>

#define RING_MAGIC 0x676E697273736170U /* "passring" */
#define RING_SUFFIX ".ring"
/* By recording id: a ring file in another directory, to which TRACE.ring is a link. */
#define RING_ELSEWHERE_NAME "passtrace-%016" PRIx64 RING_SUFFIX

enum {
    RING_LOG_SEGMENTS = 16,
    RING_LOSS_SLOTS = 16,
    RING_MAX_CELLS = 512,
    RING_MIN_WORDS = 1 << 13,
    RING_MAX_WORDS = 1 << 27,
};

struct ring_log_segment {
    _Atomic uint64_t offset;
    _Atomic uint64_t used_words;
};

struct ring_header {
    _Atomic uint64_t magic; /* written last */
    uint32_t version;
    int32_t pid;
    uint64_t recording_id;
    _Atomic int32_t ending; /* enum ending, noted by a process that skips the clean stop */
    int32_t ending_code;
    int64_t ending_time;
    uint64_t reserved[11];
    _Atomic uint64_t losses[RING_LOSS_SLOTS];
    struct ring_log_segment log[RING_LOG_SEGMENTS];
    struct clock_map clock;
    _Atomic uint64_t lane_offsets[MAX_LANES];
};
_Static_assert(offsetof(struct ring_header, clock) == 512, "as in the spec");
_Static_assert(offsetof(struct ring_header, lane_offsets) == 16904, "as in the spec");

/* What the encoder knew at `position`, so that recovery can go on from there. */
struct ring_checkpoint {
    _Atomic uint64_t position;
    uint64_t stamp;
    uint32_t depth;
    uint32_t thread_serial;
    int32_t tid;
    uint32_t thread_named;
};

/* Losses that no gap record tells of yet. It holds while `position` equals the head. */
struct ring_open_gap {
    _Atomic uint64_t position;
    _Atomic uint64_t events;
    _Atomic uint32_t kept_depth;
    _Atomic uint32_t depth;
};

enum {
    WAIT_CALL_SIZE = 32
};

/* The blocking call that the lane's thread is in. The rest changes only while `start` is 0. */
struct ring_open_wait {
    _Atomic uint64_t start; /* a stamp; 0: none */
    uint32_t stack;
    int32_t holder;
    char call[WAIT_CALL_SIZE]; /* padded with zeros */
};

/* Positions count 8-byte words and only grow. Each side has its own cache lines. */
struct ring_lane {
    uint64_t capacity; /* words; a power of two */
    uint64_t reserved_first[15];

    _Atomic uint64_t head; /* the producer has published all below this */
    _Atomic uint64_t dropped;
    struct ring_open_gap gap;
    _Atomic uint64_t cell_count;
    _Atomic uint64_t
        cells_emptied_at; /* if not 0: the cells are events once the head passes this */
    struct ring_open_wait wait;
    uint64_t reserved_producer[3];

    _Atomic uint64_t tail; /* the drain is done with all below this */
    struct ring_checkpoint checkpoints[2];
    uint64_t reserved_drain[23];

    uint64_t words[];
};
_Static_assert(offsetof(struct ring_lane, head) == 128, "as in the spec");
_Static_assert(offsetof(struct ring_lane, tail) == 256, "as in the spec");
_Static_assert(sizeof(struct ring_lane) == 512, "as in the spec");

/* What a counter has gained since the last begin or end. The cells follow a lane's words. */
struct ring_cell {
    _Atomic int64_t value;
    _Atomic uint32_t name;
    _Atomic uint32_t kind; /* RECORD_SUM or RECORD_PEAK */
};

static inline size_t ring_lane_bytes(uint64_t capacity)
{
    return sizeof(struct ring_lane) + capacity * 8 + RING_MAX_CELLS * sizeof(struct ring_cell);
}

/* How many cells hold something that no event below the head does. */
static inline uint64_t ring_cells_in_use(const struct ring_lane *lane)
{
    /* Sequentially consistent: pairs with the stores in writer/core/producer/ that fill and empty
     * them. */
    const uint64_t emptied_at = atomic_load(&lane->cells_emptied_at);
    const uint64_t count = atomic_load(&lane->cell_count);
    const bool are_events = emptied_at != 0 && atomic_load(&lane->head) > emptied_at;
    return are_events || count > RING_MAX_CELLS ? 0 : count;
}

/* Copies the lane's open wait. Its start is 0 if there is none, or if it ended meanwhile. */
void ring_read_wait(const struct ring_lane *lane, struct ring_open_wait *copy);

/* An event's first word: 3 bits of tag, 21 of name, and the low 40 of the clock's stamp. */
enum ring_tag {
    TAG_END = OP_END,
    TAG_BEGIN = OP_BEGIN,
    TAG_RECORD = OP_RECORD,             /* then a record */
    TAG_BEGIN_RECORD = OP_BEGIN_RECORD, /* then a record */
    TAG_END_RECORD = OP_END_RECORD,     /* then a record */
    TAG_ALLOC = OP_ALLOC,               /* then address, size and stack */
    TAG_FREE = OP_FREE,                 /* then address */
    TAG_CLOCK = 7,                      /* then a whole stamp */
};

enum {
    RING_TAG_BITS = 3,
    RING_TAG_MASK = (1 << RING_TAG_BITS) - 1,
    RING_STAMP_SHIFT = 24,
    RING_CODE_MASK = (1 << RING_STAMP_SHIFT) - 1, /* tag and name */
    RING_CLOCK_WORDS = 2,
    RING_ALLOC_WORDS = 4,
    RING_FREE_WORDS = 2,

    NAME_LOST = 1,                /* LOST_SPAN_NAME, which needs no definition */
    NAME_UNKNOWN = (1 << 21) - 1, /* never defined, and the mask of a name */
};

#define RING_STAMP_MASK (UINT64_MAX >> RING_STAMP_SHIFT)

static inline uint64_t ring_word(enum ring_tag tag, uint32_t name, uint64_t stamp)
{
    const uint64_t known = name < NAME_UNKNOWN ? name : NAME_UNKNOWN;
    return stamp << RING_STAMP_SHIFT | known << RING_TAG_BITS | tag;
}

static inline uint32_t ring_word_name(uint64_t word)
{
    return (uint32_t)word >> RING_TAG_BITS & NAME_UNKNOWN;
}

/* Words that wrap around. A mask of all ones makes a plain array of them. */
struct ring_span {
    uint64_t *words;
    uint64_t mask;
};

/* Relaxed: the head orders it. Atomic so that it is read once, whatever a faulty host does. */
static inline uint64_t ring_load(struct ring_span ring, uint64_t position)
{
    return __atomic_load_n(&ring.words[position & ring.mask], __ATOMIC_RELAXED);
}

static inline uint64_t ring_record_words(const struct record *record)
{
    return 1 + (uint64_t)record->value_count + ((uint64_t)record->text_size + 7) / 8;
}

/* A record's first word. */
static inline uint64_t ring_record_shape(const struct record *record)
{
    return record->kind | (uint64_t)record->value_count << 8 | (uint64_t)record->cut << 16 |
           (uint64_t)record->text_size << 32;
}

/* Returns the position after the record. */
uint64_t ring_put_record(struct ring_span ring, uint64_t position, const struct record *record);

/* Whether a process holds the ring file's lock. */
bool ring_is_alive(int descriptor);

/* If `name` is a link to this recording's ring file in another directory, removes that file. */
void ring_remove_elsewhere(int directory, const char *name, uint64_t recording_id);

struct record_storage {
    int64_t values[RECORD_MAX_VALUES];
    uint64_t text[RECORD_MAX_TEXT / 8];
};

/* Copies the record at `*position` and steps over it. False if it is none, or crosses `end`. */
bool ring_get_record(struct ring_span ring, uint64_t *position, uint64_t end, struct record *record,
                     struct record_storage *storage);

#endif
