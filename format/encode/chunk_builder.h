/* Collects the parts of one chunk, then compresses and frames them. */
#ifndef FORMAT_ENCODE_CHUNK_BUILDER_H
#define FORMAT_ENCODE_CHUNK_BUILDER_H

#include "format/buffer.h"
#include "format/chunk.h"
#include "format/crc32.h"

enum {
    FACTS_PER_CHUNK_BYTES = 1 << 20
}; /* well below CHUNK_MAX_PART */

struct chunk_builder {
    struct chunk_header header;
    struct buffer parts[PART_COUNT];
    struct buffer sealed;
    struct ZSTD_CCtx_s *compressor;
    struct crc_table crc;
};

/* On a zeroed builder. False if there is no memory. */
bool chunk_builder_init(struct chunk_builder *builder);
void chunk_builder_release(struct chunk_builder *builder);

void chunk_begin(struct chunk_builder *builder, enum chunk_type type);
void chunk_put_fact(struct chunk_builder *builder, enum record_kind kind, const int64_t *values,
                    uint8_t value_count);
void chunk_put_ending(struct chunk_builder *builder, int64_t time, enum ending ending, int code);

/* Leaves the chunk's bytes in `sealed`. False if memory ran out, now or for a part. */
bool chunk_seal(struct chunk_builder *builder, uint64_t recording_id, uint64_t sequence);

#endif
