/* Finds the valid chunks of a file, and loads their parts. */
#ifndef FORMAT_READ_CHUNK_FILE_H
#define FORMAT_READ_CHUNK_FILE_H

#include "format/chunk.h"
#include "format/crc32.h"
#include "format/read/cursor.h"
#include "format/read/list.h"
#include "format/read/problems.h"

struct chunk_file {
    int descriptor;
    char *path;
    uint64_t size;
    uint64_t whole_size;       /* without a last chunk that is cut short */
    struct chunk_header first; /* as it was at the last scan */
};

struct chunk_place {
    struct chunk_header header;
    const struct chunk_file *file;
    uint64_t offset;
    uint64_t added_at; /* among copies, if the recording itself lacks it: the number it stands at */
    bool begins_copy;
    uint16_t window;
};

static inline bool chunk_is_preamble(const struct chunk_place *chunk)
{
    return chunk->header.type == CHUNK_FACTS && chunk->header.lane == SNAPSHOT_PREAMBLE;
}

static inline uint64_t chunk_number(const struct chunk_place *chunk)
{
    return chunk->added_at != 0 ? chunk->added_at : chunk->header.sequence;
}

typedef LIST(struct chunk_place) chunk_list;

/* Starts zeroed, then chunk_tools_init(). */
struct chunk_tools {
    const struct crc_table *crc;
    struct ZSTD_DCtx_s *decompressor;
    LIST(uint8_t) stored;
};

bool chunk_tools_init(struct chunk_tools *tools);
void chunk_tools_release(struct chunk_tools *tools);

/* Appends the file's valid chunks from its `whole_size` on, and notes the bytes between them as
 * damage, as being in `where` unless that is empty. False on an I/O error or a chunk that is too
 * new. */
bool chunk_file_scan(struct chunk_file *file, struct chunk_tools *tools, chunk_list *chunks,
                     struct problems *problems, const char *where, struct error *error);

struct chunk_parts {
    LIST(uint8_t) bytes;
    struct cursor parts[PART_COUNT];
};

enum chunk_load {
    CHUNK_LOADED,
    CHUNK_INVALID,
    CHUNK_CHANGED, /* since the scan, as a flight recorder's files do */
    CHUNK_FAILED,  /* see the error */
};

/* `wanted` has a bit for each part's id. The others, and absent ones, are left empty. */
enum chunk_load chunk_load(const struct chunk_place *chunk, struct chunk_tools *tools,
                           uint32_t wanted, struct chunk_parts *parts, struct error *error);

/* Reads as much of `size` as the file has. -1, with errno, on an error. */
int64_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

#endif
