#include "format/read/chunk_file.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
    SEARCH_BLOCK = 64 << 10,
    SIGNATURE_END = 16
};

union header_bytes {
    struct chunk_header header;
    uint8_t bytes[CHUNK_MAX_HEADER];
};

enum verdict {
    VALID,
    BAD_HEADER,
    BAD_PAYLOAD,
    CUT_SHORT,
    TOO_NEW,
    UNREADABLE,
};

/* To make these takes longer than to read a short trace, and a build leaves thousands of those. */
static struct crc_table shared_crc;
static ZSTD_DCtx *_Atomic spare_decompressor;

static void make_shared_crc(void)
{
    crc_table_init(&shared_crc);
}

bool chunk_tools_init(struct chunk_tools *tools)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_shared_crc);
    tools->crc = &shared_crc;
    tools->decompressor = atomic_exchange(&spare_decompressor, NULL);
    if (tools->decompressor == NULL)
        tools->decompressor = ZSTD_createDCtx();
    return tools->decompressor != NULL;
}

void chunk_tools_release(struct chunk_tools *tools)
{
    ZSTD_freeDCtx(atomic_exchange(&spare_decompressor, tools->decompressor));
    free(tools->stored.items);
}

int64_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return -1;
        if (got == 0)
            break;
        done += got > 0 ? (size_t)got : 0;
    }
    return (int64_t)done;
}

static size_t header_size(const struct chunk_header *header)
{
    return CHUNK_FRAME_PREFIX + (size_t)header->frame_size;
}

static struct chunk_part part_entry(const union header_bytes *raw, unsigned index)
{
    struct chunk_part part;
    memcpy(&part, raw->bytes + sizeof raw->header + index * sizeof part, sizeof part);
    return part;
}

static bool is_known_part(uint16_t id)
{
    return id > 0 && id < PART_COUNT;
}

static enum verdict judge_directory(const union header_bytes *raw)
{
    const struct chunk_header *header = &raw->header;
    uint64_t stored = 0;
    uint64_t size = 0;
    uint32_t seen = 0;
    for (unsigned i = 0; i < header->part_count; i++) {
        const struct chunk_part part = part_entry(raw, i);
        const uint32_t bit = is_known_part(part.id) ? 1U << part.id : 0;
        if (bit == 0 && (part.flags & PART_REQUIRED) != 0)
            return TOO_NEW;
        if (part.size > CHUNK_MAX_PART || (seen & bit) != 0)
            return BAD_HEADER;
        seen |= bit;
        stored += part.stored_size;
        size += part.size;
    }
    return stored == header->payload_size && size <= CHUNK_MAX_PAYLOAD ? VALID : BAD_HEADER;
}

/* Whether the bytes could be the start of a header whose write was interrupted. */
static bool starts_like_header(const union header_bytes *raw, size_t size)
{
    struct chunk_header expected = {CHUNK_FRAME_MAGIC, raw->header.frame_size, .header_crc = 0};
    memcpy(expected.signature, CHUNK_SIGNATURE, sizeof expected.signature);
    return memcmp(raw, &expected, size < SIGNATURE_END ? size : SIGNATURE_END) == 0;
}

static enum verdict read_header(const struct chunk_file *file, const struct crc_table *crc,
                                uint64_t offset, union header_bytes *raw)
{
    const struct chunk_header *header = &raw->header;
    raw->header = (struct chunk_header){0};
    int64_t got = read_at(file->descriptor, raw, sizeof raw->header + 256, offset);
    if (got < 0)
        return UNREADABLE;
    if (!starts_like_header(raw, (size_t)got))
        return BAD_HEADER;
    if (got < SIGNATURE_END)
        return CUT_SHORT;
    const size_t size = header_size(header);
    if (size < CHUNK_CHECKED_FROM + sizeof header->version || size > CHUNK_MAX_HEADER)
        return BAD_HEADER;
    if ((size_t)got < size)
        got = read_at(file->descriptor, raw, size, offset);
    if (got < 0 || (size_t)got < size)
        return got < 0 ? UNREADABLE : CUT_SHORT;
    if (crc_of(crc, raw->bytes + CHUNK_CHECKED_FROM, size - CHUNK_CHECKED_FROM) !=
        header->header_crc)
        return BAD_HEADER;

    if (header->version > FORMAT_VERSION)
        return TOO_NEW;
    if (header->version == 0 ||
        size < sizeof *header + header->part_count * sizeof(struct chunk_part))
        return BAD_HEADER;
    if ((header->type & CHUNK_REQUIRED) != 0)
        return TOO_NEW;
    if (header->payload_size > CHUNK_MAX_PAYLOAD || header->lane >= MAX_LANES ||
        header->first_tick > header->last_tick || header->last_tick >= MAX_TICKS ||
        header->ring_begin > header->ring_end || header->sequence > INT64_MAX)
        return BAD_HEADER;
    return judge_directory(raw);
}

/* Leaves the payload in `tools->stored`. */
static enum verdict read_payload(const struct chunk_file *file, struct chunk_tools *tools,
                                 uint64_t offset, const struct chunk_header *header)
{
    const uint64_t start = offset + header_size(header);
    if (start + header->payload_size > file->size)
        return CUT_SHORT;
    if (!LIST_RESERVE(tools->stored, (size_t)header->payload_size + 1))
        return UNREADABLE;
    const int64_t got = read_at(file->descriptor, tools->stored.items, header->payload_size, start);
    if (got != header->payload_size)
        return got < 0 ? UNREADABLE : CUT_SHORT;
    return crc_of(tools->crc, tools->stored.items, header->payload_size) == header->payload_crc
               ? VALID
               : BAD_PAYLOAD;
}

struct search {
    uint64_t start;
    size_t size;
    uint8_t block[SEARCH_BLOCK];
};

/* The first place from `offset` on with a signature where a header has it, else the file's end. */
static int64_t find_signature(const struct chunk_file *file, struct search *search, uint64_t offset)
{
    const size_t length = SIGNATURE_END - CHUNK_FRAME_PREFIX;
    for (uint64_t from = offset + CHUNK_FRAME_PREFIX; from + length <= file->size;) {
        if (from < search->start || from + length > search->start + search->size) {
            const int64_t got = read_at(file->descriptor, search->block, SEARCH_BLOCK, from);
            if (got < (int64_t)length)
                return got < 0 ? -1 : (int64_t)file->size;
            search->start = from;
            search->size = (size_t)got;
        }
        const size_t skipped = from - search->start;
        const uint8_t *found =
            memmem(search->block + skipped, search->size - skipped, CHUNK_SIGNATURE, length);
        if (found != NULL)
            return (int64_t)search->start + (found - search->block) - CHUNK_FRAME_PREFIX;
        from = search->start + search->size - length + 1;
    }
    return (int64_t)file->size;
}

static bool refuse_too_new(const struct chunk_file *file, const struct chunk_header *header,
                           uint64_t offset, struct error *error)
{
    if (header->version > FORMAT_VERSION)
        return error_set(error,
                         "%s: the chunk at byte %" PRIu64 " is of format version %u, and this "
                         "passtrace reads up to %d: use a newer passtrace",
                         file->path, offset, header->version, FORMAT_VERSION);
    return error_set(error,
                     "%s: the chunk at byte %" PRIu64 " needs a feature that this passtrace lacks: "
                     "use a newer passtrace",
                     file->path, offset);
}

static void note_damage(struct problems *problems, const char *where, uint64_t from, uint64_t to)
{
    if (from < to)
        problems_add(problems, PROBLEM_DAMAGED_BYTES, to - from,
                     "bytes %" PRIu64 " to %" PRIu64 "%s%s are damaged and were skipped", from,
                     to - 1, *where != '\0' ? " of " : "", where);
}

bool chunk_file_scan(struct chunk_file *file, struct chunk_tools *tools, chunk_list *chunks,
                     struct problems *problems, const char *where, struct error *error)
{
    union header_bytes raw;
    struct search search;
    search.start = search.size = 0;
    uint64_t valid_end = file->whole_size;
    uint64_t wasted = 0;
    bool ends_cut = false;
    for (uint64_t offset = valid_end; offset < file->size;) {
        enum verdict verdict = read_header(file, tools->crc, offset, &raw);
        if (verdict == VALID)
            verdict = read_payload(file, tools, offset, &raw.header);
        if (verdict == TOO_NEW)
            return refuse_too_new(file, &raw.header, offset, error);
        const uint64_t end = offset + header_size(&raw.header) + raw.header.payload_size;
        if (offset == valid_end)
            ends_cut = verdict == CUT_SHORT;
        if (verdict == VALID) {
            if (!LIST_ADD(*chunks, (struct chunk_place){
                                       .header = raw.header, .file = file, .offset = offset}))
                return error_set(error, "%s: %s", file->path, strerror(ENOMEM));
            note_damage(problems, where, valid_end, offset);
            offset = valid_end = end;
            ends_cut = false;
            continue;
        }
        /* Bytes may be missing, so look inside a bad payload too, while that stays linear. */
        wasted += verdict == BAD_PAYLOAD ? raw.header.payload_size : 0;
        const uint64_t from = verdict == BAD_PAYLOAD && wasted > 4 * file->size ? end : offset + 1;
        const int64_t next = verdict == UNREADABLE ? -1 : find_signature(file, &search, from);
        if (next < 0)
            return error_set(error, "%s: at byte %" PRIu64 ": %s", file->path, offset,
                             strerror(errno));
        offset = (uint64_t)next;
    }
    file->whole_size = ends_cut ? valid_end : file->size;
    note_damage(problems, where, valid_end, file->whole_size);
    return true;
}

static bool is_wanted(const struct chunk_part *part, uint32_t wanted)
{
    return is_known_part(part->id) && (wanted >> part->id & 1) != 0;
}

enum chunk_load chunk_load(const struct chunk_place *chunk, struct chunk_tools *tools,
                           uint32_t wanted, struct chunk_parts *parts, struct error *error)
{
    union header_bytes raw;
    enum verdict verdict = read_header(chunk->file, tools->crc, chunk->offset, &raw);
    if (verdict == VALID && memcmp(&raw.header, &chunk->header, sizeof raw.header) != 0)
        verdict = BAD_HEADER;
    if (verdict == VALID)
        verdict = read_payload(chunk->file, tools, chunk->offset, &raw.header);
    size_t total = 1;
    for (unsigned i = 0; verdict == VALID && i < raw.header.part_count; i++) {
        const struct chunk_part part = part_entry(&raw, i);
        total += is_wanted(&part, wanted) ? part.size : 0;
    }
    if (verdict == UNREADABLE || !LIST_RESERVE(parts->bytes, total)) {
        error_set(error, "%s: at byte %" PRIu64 ": %s", chunk->file->path, chunk->offset,
                  strerror(errno));
        return CHUNK_FAILED;
    }
    if (verdict != VALID)
        return CHUNK_CHANGED;

    const uint8_t *stored = tools->stored.items;
    uint8_t *free_bytes = parts->bytes.items;
    for (int id = 0; id < PART_COUNT; id++)
        parts->parts[id] = (struct cursor){free_bytes, free_bytes, false};
    for (unsigned i = 0; i < raw.header.part_count; i++) {
        const struct chunk_part part = part_entry(&raw, i);
        if (is_wanted(&part, wanted)) {
            if (ZSTD_decompressDCtx(tools->decompressor, free_bytes, part.size, stored,
                                    part.stored_size) != part.size)
                return CHUNK_INVALID;
            parts->parts[part.id] = (struct cursor){free_bytes, free_bytes + part.size, false};
            free_bytes += part.size;
        }
        stored += part.stored_size;
    }
    return CHUNK_LOADED;
}
