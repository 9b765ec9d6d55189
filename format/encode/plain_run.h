/* The drain's inner loop: from the words of plain begins and ends to their ops and times. */
#ifndef FORMAT_ENCODE_PLAIN_RUN_H
#define FORMAT_ENCODE_PLAIN_RUN_H

#include "format/ring.h"

enum {
    PLAIN_CODES = 1 << 16, /* spans under later names take the slow way */
    NO_PLAIN_OP = UINT8_MAX,
};

struct plain_ops {
    uint8_t inverted[PLAIN_CODES]; /* by tag and name; on fresh pages, all are NO_PLAIN_OP */
};

static inline void set_plain_op(struct plain_ops *ops, uint32_t name, uint8_t op)
{
    const uint64_t code = ring_word(TAG_BEGIN, name, 0);
    if (code < PLAIN_CODES)
        ops->inverted[code] = (uint8_t)~op;
}

static inline uint8_t plain_op(const struct plain_ops *ops, uint64_t word)
{
    const uint64_t code = word & RING_CODE_MASK;
    return __builtin_expect(code < PLAIN_CODES, 1) ? (uint8_t)~ops->inverted[code] : NO_PLAIN_OP;
}

struct plain_run {
    const uint64_t *words;
    uint8_t *ops;
    uint8_t *times;
    uint64_t rate;
    uint64_t max_step; /* between stamps, for a time of one byte */
    uint64_t stop;     /* the first stamp that is too late */
    uint64_t stamp;
    uint64_t fraction; /* of a tick */
    uint32_t lowest;   /* depth */
    uint32_t above_lowest;
};

/* Takes at most `count` events, up to the first that is not plain. Returns how many. */
uint64_t plain_run_take(struct plain_run *run, const struct plain_ops *known, uint64_t count);

#endif
