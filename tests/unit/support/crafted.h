/* A trace of random events, put in a ring and encoded without the writer, so that every time and
 * value is known and may be extreme. */
#ifndef TESTS_UNIT_SUPPORT_CRAFTED_H
#define TESTS_UNIT_SUPPORT_CRAFTED_H

#include "format/buffer.h"
#include "format/read/reader.h"

enum {
    CRAFTED_MAX_CHUNKS = 64
};

struct crafted {
    struct buffer bytes;
    unsigned chunk_count; /* the first and the last hold facts */
    size_t chunk_ends[CRAFTED_MAX_CHUNKS];
    size_t event_count;
    struct crafted_event *events;
};

struct crafted_shape {
    unsigned event_chunks;
    unsigned max_events; /* in a chunk */
    uint32_t max_text;
};

struct crafted craft_trace(uint64_t seed, struct crafted_shape shape);
void crafted_release(struct crafted *crafted);

/* Reads on to the end. The stored events must be exactly those of the chunks whose bit is set. */
void expect_crafted_events(const struct crafted *crafted, struct trace_reader *reader,
                           uint64_t chunks);

void write_file(const char *path, const void *bytes, size_t size);

#endif
