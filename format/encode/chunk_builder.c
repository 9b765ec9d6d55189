#include "format/encode/chunk_builder.h"

#include <string.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1,
    LONG_REPEAT = 7,    /* the most that zstd can be told to wait for */
    FEW_PLACES_LOG = 6, /* its smallest table of places where a repeat may start */
};

bool chunk_builder_init(struct chunk_builder *builder)
{
    crc_table_init(&builder->crc);
    builder->compressor = ZSTD_createCCtx();
    return builder->compressor != NULL;
}

void chunk_builder_release(struct chunk_builder *builder)
{
    for (int id = 0; id < PART_COUNT; id++)
        buffer_release(&builder->parts[id]);
    buffer_release(&builder->sealed);
    ZSTD_freeCCtx(builder->compressor);
    builder->compressor = NULL;
}

void chunk_begin(struct chunk_builder *builder, enum chunk_type type)
{
    builder->header = (struct chunk_header){
        .frame_magic = CHUNK_FRAME_MAGIC,
        .version = FORMAT_VERSION,
        .type = (uint8_t)type,
    };
    memcpy(builder->header.signature, CHUNK_SIGNATURE, sizeof builder->header.signature);
    for (int id = 0; id < PART_COUNT; id++)
        buffer_clear(&builder->parts[id]);
}

void chunk_put_fact(struct chunk_builder *builder, enum record_kind kind, const int64_t *values,
                    uint8_t value_count)
{
    const struct record fact = {
        .kind = (uint8_t)kind, .values = values, .value_count = value_count};
    buffer_put_record(&builder->parts[PART_FACTS], &fact);
}

void chunk_put_ending(struct chunk_builder *builder, int64_t time, enum ending ending, int code)
{
    const int64_t values[ENDING_VALUE_COUNT] = {
        [ENDING_TIME] = time, [ENDING_HOW] = ending, [ENDING_CODE] = code};
    chunk_put_fact(builder, RECORD_ENDING, values, ENDING_VALUE_COUNT);
}

static bool compress_part(struct chunk_builder *builder, enum part_id id, struct chunk_part *entry)
{
    const struct buffer *part = &builder->parts[id];
    struct buffer *sealed = &builder->sealed;
    const size_t bound = ZSTD_compressBound(part->size);
    if (!buffer_reserve(sealed, bound))
        return false;
    /* The times of spans are noise, in which a short repeat costs more than it gains. */
    const bool is_noise = id == PART_TIMES && builder->parts[PART_SITES].size == 0;
    ZSTD_CCtx_setParameter(builder->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(builder->compressor, ZSTD_c_minMatch, is_noise ? LONG_REPEAT : 0);
    ZSTD_CCtx_setParameter(builder->compressor, ZSTD_c_hashLog, is_noise ? FEW_PLACES_LOG : 0);
    const size_t stored = ZSTD_compress2(builder->compressor, sealed->bytes + sealed->size, bound,
                                         part->bytes, part->size);
    if (ZSTD_isError(stored))
        return false;
    sealed->size += stored;
    *entry = (struct chunk_part){(uint16_t)id, 0, (uint32_t)stored, (uint32_t)part->size};
    return true;
}

bool chunk_seal(struct chunk_builder *builder, uint64_t recording_id, uint64_t sequence)
{
    struct chunk_header header = builder->header;
    for (int id = 0; id < PART_COUNT; id++) {
        if (builder->parts[id].failed)
            return false;
        if (builder->parts[id].size > 0)
            header.part_count++;
    }
    struct chunk_part directory[PART_COUNT];
    const size_t directory_size = header.part_count * sizeof directory[0];
    const size_t header_size = sizeof header + directory_size;

    struct buffer *sealed = &builder->sealed;
    buffer_clear(sealed);
    if (!buffer_reserve(sealed, header_size))
        return false;
    sealed->size = header_size;
    struct chunk_part *entry = directory;
    for (enum part_id id = 0; id < PART_COUNT; id++) {
        if (builder->parts[id].size > 0 && !compress_part(builder, id, entry++))
            return false;
    }

    header.frame_size = (uint32_t)(header_size - CHUNK_FRAME_PREFIX);
    header.recording_id = recording_id;
    header.sequence = sequence;
    header.payload_size = (uint32_t)(sealed->size - header_size);
    header.payload_crc = crc_of(&builder->crc, sealed->bytes + header_size, header.payload_size);
    memcpy(sealed->bytes, &header, sizeof header);
    memcpy(sealed->bytes + sizeof header, directory, directory_size);
    header.header_crc =
        crc_of(&builder->crc, sealed->bytes + CHUNK_CHECKED_FROM, header_size - CHUNK_CHECKED_FROM);
    memcpy(sealed->bytes, &header, sizeof header);
    return true;
}
