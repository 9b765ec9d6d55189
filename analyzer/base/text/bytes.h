/* Searching, comparing and copying texts that are mostly so short that a call would cost more. */
#ifndef ANALYZER_BASE_TEXT_BYTES_H
#define ANALYZER_BASE_TEXT_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The compiler makes SSE2 or NEON of this. A comparison marks the bytes of which it is true. */
typedef uint8_t byte_block __attribute__((vector_size(16)));

ALWAYS_INLINE byte_block block_at(const char *at)
{
    byte_block bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* The block's size if no byte is marked. */
ALWAYS_INLINE size_t first_marked(byte_block marks)
{
    uint64_t halves[2];
    memcpy(halves, &marks, sizeof halves);
    if (halves[0] != 0)
        return (size_t)__builtin_ctzll(le64toh(halves[0])) / 8;
    return halves[1] != 0 ? 8 + (size_t)__builtin_ctzll(le64toh(halves[1])) / 8 : sizeof marks;
}

/* In these two, a word at each end covers any size up to two words. */
ALWAYS_INLINE bool same_bytes(const char *left, const char *right, size_t size)
{
    if (size < 4)
        return size == 0 || (left[0] == right[0] && left[size / 2] == right[size / 2] &&
                             left[size - 1] == right[size - 1]);
    if (size <= 8)
        return memcmp(left, right, 4) == 0 && memcmp(left + size - 4, right + size - 4, 4) == 0;
    if (size <= 16)
        return memcmp(left, right, 8) == 0 && memcmp(left + size - 8, right + size - 8, 8) == 0;
    return memcmp(left, right, size) == 0;
}

ALWAYS_INLINE void copy_bytes(char *to, const char *from, size_t size)
{
    if (size == 0)
        return;
    if (size < 4) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    } else if (size <= 8) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else {
        memcpy(to, from, size);
    }
}

#endif
