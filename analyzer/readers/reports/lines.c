#include "analyzer/readers/reports/lines.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/readers/reports/decoration.h"
#include "analyzer/readers/reports/step.h"

#include <string.h>

enum {
    BLOCK_SIZE = 1 << 15
};

struct lines {
    struct stream *stream;
    const struct read_progress *progress;
    struct line_counts counts;

    bool after_return;
    size_t next;
    size_t size;

    ARRAY(char) line;
    bool follows_steps;
    char *target; /* of the latest step */

    char text[BLOCK_SIZE + 1];
};

bool lines_are_text(const struct file_head *head)
{
    return memchr(head->bytes, 0, head->size) == NULL;
}

struct lines *lines_open(const char *path, const struct read_progress *progress,
                         struct error *error)
{
    struct stream *stream = stream_open(path, error);
    if (stream == NULL)
        return NULL;
    struct lines *lines = memory_resize(NULL, 1, sizeof *lines);
    memset(lines, 0, offsetof(struct lines, text));
    lines->stream = stream;
    lines->progress = progress;
    lines->counts.max_size = MAX_LINE_SIZE;
    return lines;
}

void lines_allow(struct lines *lines, size_t max_size)
{
    lines->counts.max_size = max_size;
}

static bool refill(struct lines *lines)
{
    if (lines->progress != NULL &&
        !lines->progress->report(lines->progress->context, stream_position(lines->stream)))
        return false;
    lines->size = stream_read(lines->stream, lines->text, BLOCK_SIZE);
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
        if (*size + part <= lines->counts.max_size) {
            ARRAY_RESERVE(&lines->line, *size + part + 1);
            memcpy(lines->line.items + *size, start, part);
        }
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

void lines_follow_steps(struct lines *lines)
{
    lines->follows_steps = true;
}

char *lines_take_target(struct lines *lines)
{
    char *target = lines->target;
    lines->target = NULL;
    return target;
}

static char *note_step(struct lines *lines, char *line)
{
    char *target = lines->follows_steps ? step_target(line) : NULL;
    if (target != NULL) {
        free(lines->target);
        lines->target = target;
    }
    return line;
}

char *lines_next(struct lines *lines)
{
    for (size_t size = 0; gather(lines, &size);) {
        lines->counts.number++;
        if (size <= lines->counts.max_size) {
            lines->line.items[size] = '\0';
            return note_step(lines, without_decoration(lines->line.items));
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
    const bool whole = stream_close(lines->stream, error);
    ARRAY_FREE(&lines->line);
    free(lines->target);
    free(lines);
    return whole;
}
