/* A growing byte buffer on pages of its own: the writer may not call its host's allocator. */
#ifndef FORMAT_BUFFER_H
#define FORMAT_BUFFER_H

#include "format/record.h"

#include <stddef.h>

/* Zeroed pages that cost memory only once touched; NULL on failure. */
void *pages_map(size_t size);
void pages_unmap(void *pages, size_t size);

/* Starts zeroed. A put that finds no memory does nothing and sets `failed`. */
struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t more);
void buffer_release(struct buffer *buffer);
void buffer_put(struct buffer *buffer, const void *bytes, size_t size);

static inline bool buffer_reserve(struct buffer *buffer, size_t more)
{
    return more <= buffer->capacity - buffer->size || buffer_grow(buffer, more);
}

/* For a buffer that never shrinks: makes it at least `size` long, with zeros. */
static inline bool buffer_extend(struct buffer *buffer, size_t size)
{
    if (size > buffer->size && buffer_reserve(buffer, size - buffer->size))
        buffer->size = size;
    return size <= buffer->size;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline void buffer_put_byte(struct buffer *buffer, uint8_t byte)
{
    if (buffer_reserve(buffer, 1))
        buffer->bytes[buffer->size++] = byte;
}

enum {
    VARINT_MAX_SIZE = 10
};

/* Returns the place after it. */
static inline uint8_t *varint_write(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    if (buffer_reserve(buffer, VARINT_MAX_SIZE))
        buffer->size = (size_t)(varint_write(buffer->bytes + buffer->size, value) - buffer->bytes);
}

/* `value - base`, wrapped to 64 bits, as a number that is small if that is near zero on either
 * side. */
static inline uint64_t difference_of(uint64_t value, uint64_t base)
{
    const uint64_t difference = value - base;
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline void buffer_put_difference(struct buffer *buffer, uint64_t value, uint64_t base)
{
    buffer_put_varint(buffer, difference_of(value, base));
}

enum {
    RECORD_CUT_BIT = 0x80
}; /* beside a stored record's value count */

/* Stores values as differences to `previous`, which is then updated, and the text in `texts`. */
void buffer_put_split_record(struct buffer *values, struct buffer *texts,
                             int64_t previous[RECORD_MAX_VALUES], const struct record *record);
void buffer_put_record(struct buffer *buffer, const struct record *record);

#endif
