#include "analyzer/readers/measureme/pages.h"

#include "analyzer/base/stream.h"

enum {
    PAGE_HEADER_SIZE = 5,
    MAX_PAGE_SIZE = 256 << 10,
};

uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | (unsigned char)bytes[size];
    return value;
}

bool pages_open(struct pages *pages, const char *path, struct error *error)
{
    *pages = (struct pages){path, stream_open(path, error), .offset = MEASUREME_HEADER_SIZE};
    if (pages->stream == NULL)
        return false;
    char header[MEASUREME_HEADER_SIZE] = {0};
    const bool has_header =
        stream_read(pages->stream, header, sizeof header) == sizeof header &&
        slice_starts_with((struct slice){header, sizeof header}, SLICE(MEASUREME_MAGIC));
    const uint64_t version = little_endian(header + 4, 4);
    pages->id_size = version == 8 ? 4 : 8;
    if (has_header && (version == 8 || version == 9))
        return true;
    stream_close(pages->stream, error);
    if (!has_header)
        return error_set(error, "%s: it lacks the header of a self-profile of rustc", path);
    return error_set(error, "%s: a self-profile of rustc in version %ju; only 8 and 9 are read",
                     path, (uintmax_t)version);
}

bool pages_next(struct pages *pages)
{
    char header[PAGE_HEADER_SIZE];
    const size_t got = pages->is_cut ? 0 : stream_read(pages->stream, header, sizeof header);
    if (got < sizeof header) {
        pages->is_cut |= got > 0;
        return false;
    }
    const size_t size = little_endian(header + 1, 4);
    pages->is_damaged = (unsigned char)header[0] > PAGE_INDEX || size == 0 || size > MAX_PAGE_SIZE;
    if (pages->is_damaged)
        return false;
    pages->tag = (enum page_tag)header[0];
    ARRAY_RESERVE(&pages->page, size);
    pages->page.count = stream_read(pages->stream, pages->page.items, size);
    pages->is_cut = pages->page.count < size;
    pages->offset += sizeof header + pages->page.count;
    return true;
}

bool pages_close(struct pages *pages, struct error *error)
{
    ARRAY_FREE(&pages->page);
    return stream_close(pages->stream, error) &&
           (!pages->is_damaged ||
            error_set(error, "%s: byte %ju: no page starts here; the rest is left out", pages->path,
                      (uintmax_t)pages->offset));
}
