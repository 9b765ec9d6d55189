#include "analyzer/import/packed/packing.h"

#include "analyzer/base/stream.h"
#include "analyzer/db/database.h"
#include "analyzer/symbols/symbols_file.h"
#include "format/read/reader.h"

#include <string.h>

enum {
    TAR_MAGIC_OFFSET = 257,
    BZIP2_BLOCK_OFFSET = 4,
};

static bool has_at(const struct file_head *head, size_t offset, const char *magic)
{
    return head->size >= offset + strlen(magic) &&
           memcmp(head->bytes + offset, magic, strlen(magic)) == 0;
}

/* Traces and saved names are themselves zstd frames. */
static bool is_ours(const struct file_head *head)
{
    return trace_sniff(head->bytes, head->size) != TRACE_FILE_FOREIGN ||
           symbols_file_sniff(head->bytes, head->size);
}

enum packing packing_of_head(const struct file_head *head)
{
    if (is_ours(head))
        return PACKING_NONE;
    /* pzstd begins with the first of the skippable frames. */
    if (has_at(head, 0, "\x1f\x8b") || has_at(head, 0, "\x28\xb5\x2f\xfd") ||
        has_at(head, 0, "\x50\x2a\x4d\x18\x04"))
        return PACKING_STREAM;
    if (has_at(head, 0, "\3757zXZ") ||
        (has_at(head, 0, "BZh") && has_at(head, BZIP2_BLOCK_OFFSET, "1AY&SY")))
        return PACKING_FILTER;
    if (has_at(head, 0, "PK\3\4"))
        return PACKING_ZIP;
    /* A text may have "mustard" just there, but no NUL. */
    return has_at(head, TAR_MAGIC_OFFSET, "ustar") && memchr(head->bytes, 0, TAR_MAGIC_OFFSET)
               ? PACKING_TAR
               : PACKING_NONE;
}

enum packing packing_of_file(const char *path)
{
    struct file_head head;
    struct error ignored;
    return file_head_read(path, &head, &ignored) ? packing_of_head(&head) : PACKING_NONE;
}

const char *packing_suffix(const char *name)
{
    static const char *const suffixes[] = {".gz",  ".zst", ".zstd", ".xz",  ".bz2",  ".zip",
                                           ".tar", ".tgz", ".tzst", ".txz", ".tbz2", ".tbz"};
    const char *suffix = strrchr(name, '.');
    for (size_t index = 0; suffix != NULL && index < COUNT_OF(suffixes); index++)
        if (strcasecmp(suffix, suffixes[index]) == 0)
            return suffix;
    return NULL;
}

bool packing_is_left_to_readers(const char *path)
{
    struct error ignored;
    struct stream *stream = stream_open(path, &ignored);
    if (stream == NULL)
        return true;
    struct file_head head;
    head.size = stream_read(stream, head.bytes, sizeof head.bytes);
    const bool is_sound = stream_close(stream, &ignored);
    /* An empty one may be a flight recorder's unused part. */
    return (head.size > 0 || !is_sound) && !is_ours(&head) &&
           packing_of_head(&head) == PACKING_NONE &&
           database_sniff(head.bytes, head.size) == DATABASE_NONE;
}
