/* Reads bytes that may be anything. Past the end it gives zeros and sets `failed`. */
#ifndef FORMAT_READ_CURSOR_H
#define FORMAT_READ_CURSOR_H

#include "format/record.h"

#include <stddef.h>

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline bool cursor_done(const struct cursor *cursor)
{
    return cursor->at == cursor->end;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (cursor_done(cursor)) {
        cursor->failed = true;
        return 0;
    }
    return *cursor->at++;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_difference(struct cursor *cursor, uint64_t base)
{
    const uint64_t folded = cursor_varint(cursor);
    return base + (folded >> 1 ^ (0 - (folded & 1)));
}

/* A text of `size` bytes, at most RECORD_MAX_TEXT; NULL if there is no such text. */
const char *cursor_text(struct cursor *cursor, uint64_t size);

/* The rest of a record whose kind has been read. Its values are differences to those in `values`,
 * and replace them. */
bool cursor_split_record(struct cursor *cursor, struct cursor *texts, uint8_t kind,
                         int64_t values[RECORD_MAX_VALUES], struct record *record);

/* A whole record, or the single byte that stands for none. */
bool cursor_record(struct cursor *cursor, int64_t values[RECORD_MAX_VALUES], struct record *record);

#endif
