#include "analyzer/input/text/lines.h"

#include "analyzer/input/stream.h"
#include "analyzer/input/text/decoration.h"
#include "analyzer/support/memory.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 15
};

struct lines {
    const char *path;
    struct stream *stream;
    const struct read_progress *progress;
    struct line_counts counts;

    bool is_utf16;
    bool is_bad_utf16;
    iconv_t decoder;
    size_t stored_size; /* read, but not yet decoded */

    bool after_return;
    size_t next;
    size_t size;

    char stored[BLOCK_SIZE];
    char text[2 * BLOCK_SIZE + 1];
    char line[MAX_LINE_SIZE + 1];
};

static bool starts_as_utf16(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

bool lines_are_text(const struct file_head *head)
{
    return starts_as_utf16(head->bytes, head->size) || memchr(head->bytes, 0, head->size) == NULL;
}

struct lines *lines_open(const char *path, const struct read_progress *progress,
                         struct error *error)
{
    struct stream *stream = stream_open(path, error);
    if (stream == NULL)
        return NULL;
    struct lines *lines = memory_resize(NULL, 1, sizeof *lines);
    memset(lines, 0, offsetof(struct lines, stored));
    lines->path = path;
    lines->stream = stream;
    lines->progress = progress;
    lines->stored_size = stream_read(stream, lines->stored, 2);
    if (!starts_as_utf16(lines->stored, lines->stored_size))
        return lines;
    lines->decoder = iconv_open("UTF-8", "UTF-16");
    lines->is_utf16 = (intptr_t)lines->decoder != -1;
    if (lines->is_utf16)
        return lines;
    lines_close(lines, error);
    error_set(error, "%s: this system cannot convert UTF-16; save the file as UTF-8", path);
    return NULL;
}

static void decode(struct lines *lines)
{
    char *from = lines->stored;
    char *to = lines->text;
    size_t room = sizeof lines->text - 1;
    const size_t result = iconv(lines->decoder, &from, &lines->stored_size, &to, &room);
    lines->size = (size_t)(to - lines->text);
    /* Half a character waits for the next block, unless it is all that is left. */
    lines->is_bad_utf16 = result == (size_t)-1 && (errno == EILSEQ || lines->size == 0);
    memmove(lines->stored, from, lines->stored_size);
}

static bool refill(struct lines *lines)
{
    if (lines->is_bad_utf16 ||
        !lines->progress->report(lines->progress->context, stream_position(lines->stream)))
        return false;
    lines->stored_size += stream_read(lines->stream, lines->stored + lines->stored_size,
                                      sizeof lines->stored - lines->stored_size);
    if (lines->is_utf16) {
        decode(lines);
    } else {
        memcpy(lines->text, lines->stored, lines->stored_size);
        lines->size = lines->stored_size;
        lines->stored_size = 0;
    }
    lines->text[lines->size] = '\0';
    lines->next = 0;
    return lines->size > 0;
}

/* Copies what fits of a line, and measures all of it. NUL bytes are no part of a line. */
static bool gather(struct lines *lines, size_t *size)
{
    *size = 0;
    while (lines->next < lines->size || refill(lines)) {
        const char *start = lines->text + lines->next;
        const size_t part = strcspn(start, "\r\n");
        if (*size + part <= MAX_LINE_SIZE)
            memcpy(lines->line + *size, start, part);
        *size += part;
        lines->next += part + 1;
        const char end = start[part];
        if (end == '\0')
            continue;
        const bool is_same_end = *size == 0 && lines->after_return;
        lines->after_return = end == '\r';
        if (!is_same_end)
            return true;
    }
    return *size > 0;
}

char *lines_next(struct lines *lines)
{
    for (size_t size = 0; gather(lines, &size);) {
        lines->counts.number++;
        if (size <= MAX_LINE_SIZE) {
            lines->line[size] = '\0';
            return without_decoration(lines->line);
        }
        if (lines->counts.too_long++ == 0)
            lines->counts.first_too_long = lines->counts.number;
    }
    return NULL;
}

const struct line_counts *lines_counts(const struct lines *lines)
{
    return &lines->counts;
}

bool lines_close(struct lines *lines, struct error *error)
{
    bool whole = stream_close(lines->stream, error);
    if (whole && lines->is_bad_utf16)
        whole = error_set(error, "%s: line %" PRIu64 ": the UTF-16 text is damaged", lines->path,
                          lines->counts.number + 1);
    if (lines->is_utf16)
        iconv_close(lines->decoder);
    free(lines);
    return whole;
}
