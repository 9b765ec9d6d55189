#include "analyzer/readers/reports/lines.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/readers/reports/decoration.h"
#include "analyzer/readers/reports/jobs.h"
#include "analyzer/readers/reports/scan.h"
#include "analyzer/readers/reports/step.h"

#include <string.h>

enum {
    BLOCK_SIZE = 1 << 15,
    FIRST_LINES = 16, /* that must share a prefix */
};

struct lines {
    struct stream *stream;
    const struct read_progress *progress;
    struct line_counts counts;

    bool after_return;
    size_t next;
    size_t size;

    ARRAY(char) line;
    uint64_t gathered;

    const struct input_format *format;
    bool is_shape_sought; /* in the first lines */
    struct prefix_shape shape;
    struct jobs jobs;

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
    lines->is_shape_sought = true;
    return lines;
}

void lines_allow(struct lines *lines, size_t max_size)
{
    lines->counts.max_size = max_size;
}

void lines_keep_prefixes(struct lines *lines)
{
    lines->is_shape_sought = false;
}

void lines_follow_format(struct lines *lines, const struct input_format *format)
{
    lines->is_shape_sought = false;
    lines->format = format;
}

/* A name may end in a colon or be in brackets, but a count alone is no line of any format. */
static struct prefix_shape shape_before_name(const char *line)
{
    const char *own = prefix_guess(line, strchr(line, '\0'));
    const bool is_number = line + strspn(line, " 0123456789") + 1 == own;
    const bool is_name = own - line < 2 || (own[-1] == ':' && own[-2] != ']' && !is_number) ||
                         own[strspn(own, " \t0123456789.")] == '\0';
    return prefix_shape_of(line, is_name ? line : own);
}

static struct prefix_shape shape_of_first_lines(const char *block)
{
    struct prefix_shape shape = {0};
    for (size_t count = 0; count < FIRST_LINES; count++) {
        block += strspn(block, "\r\n");
        const size_t size = strcspn(block, "\r\n");
        if (count > 0 && block[size] == '\0')
            break;
        char *copy = memory_copy_text(block, size);
        const char *line = without_decoration(copy, &(struct job_label){0});
        if (count == 0)
            shape = shape_before_name(line);
        else if (prefix_skip(&shape, line, NULL) == NULL)
            shape.count = 0;
        free(copy);
        if (shape.count == 0)
            break;
        block += size;
    }
    return shape;
}

/* For the steps before that report, whose prefix may be one that cannot be guessed. */
static struct prefix_shape shape_of_first_report(const struct input_format *format,
                                                 const char *block)
{
    struct prefix_shape shape = {0};
    for (bool is_found = false; !is_found && *block != '\0'; block += strspn(block, "\r\n")) {
        const size_t size = strcspn(block, "\r\n");
        char *copy = memory_copy_text(block, size);
        const char *line = without_decoration(copy, &(struct job_label){0});
        const char *own = prefix_end(format, line);
        is_found = own != NULL;
        if (is_found)
            shape = prefix_shape_of(line, own);
        free(copy);
        block += size;
    }
    return shape;
}

static bool refill(struct lines *lines)
{
    if (lines->progress != NULL &&
        !lines->progress->report(lines->progress->context, stream_position(lines->stream)))
        return false;
    lines->size = stream_read(lines->stream, lines->text, BLOCK_SIZE);
    lines->text[lines->size] = '\0';
    lines->next = 0;
    if (lines->is_shape_sought)
        lines->shape = shape_of_first_lines(lines->text);
    else if (lines->gathered == 0 && lines->follows_steps && lines->format != NULL)
        lines->shape = shape_of_first_report(lines->format, lines->text);
    lines->is_shape_sought = false;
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
        lines->counts.untaken_targets += lines->target != NULL;
        free(lines->target);
        lines->target = target;
    }
    return line;
}

static char *next_in_file(struct lines *lines, struct job_label *label)
{
    label->size = 0;
    for (size_t size = 0; gather(lines, &size);) {
        lines->counts.number = ++lines->gathered;
        if (size <= lines->counts.max_size) {
            lines->line.items[size] = '\0';
            return without_decoration(lines->line.items, label);
        }
        if (lines->counts.too_long++ == 0)
            lines->counts.first_too_long = lines->counts.number;
    }
    return NULL;
}

/* A step comes before the report that would show its prefix. */
static const char *after_prefix_of_step(const char *line, struct job_label *label)
{
    const char *own = step_after_prefix(line);
    const struct prefix_shape shape = prefix_shape_of(line, own);
    prefix_skip(&shape, line, label);
    return own;
}

static char *without_prefix(struct lines *lines, char *line, struct job_label *label,
                            bool *is_of_report)
{
    const char *own = lines->format != NULL ? prefix_end(lines->format, line) : NULL;
    *is_of_report = own != NULL;
    if (own != NULL)
        lines->shape = prefix_shape_of(line, own);
    const char *rest = lines->shape.count > 0 ? prefix_skip(&lines->shape, line, label) : NULL;
    if (own != NULL && (rest == NULL || rest > own))
        rest = lines->shape.count > 0 ? own : line;
    else if (rest == NULL && lines->follows_steps)
        rest = after_prefix_of_step(line, label);
    return rest != NULL ? line + (rest - line) : line;
}

static char *next_held(struct lines *lines)
{
    bool is_new_job = false;
    char *line = jobs_next(&lines->jobs, &lines->counts.number, &is_new_job);
    if (is_new_job)
        free(lines_take_target(lines));
    return line;
}

/* Lines are held from the first that has a label. */
static char *next_by_job(struct lines *lines)
{
    struct job_label label;
    for (char *line; (line = next_in_file(lines, &label)) != NULL;) {
        bool is_of_report = false;
        line = without_prefix(lines, line, &label, &is_of_report);
        if (lines->format == NULL || (label.size == 0 && lines->jobs.lines.count == 0))
            return line;
        if (!jobs_hold(&lines->jobs, &label, line, lines->gathered, is_of_report))
            break;
    }
    jobs_unmix(&lines->jobs);
    return next_held(lines);
}

char *lines_next(struct lines *lines)
{
    char *line = lines->jobs.lines.count > 0 ? next_held(lines) : NULL;
    line = line != NULL ? line : next_by_job(lines);
    return line != NULL ? note_step(lines, line) : NULL;
}

const struct line_counts *lines_counts(const struct lines *lines)
{
    return &lines->counts;
}

bool lines_close(struct lines *lines, struct error *error)
{
    const bool whole = stream_close(lines->stream, error);
    ARRAY_FREE(&lines->line);
    jobs_free(&lines->jobs);
    free(lines->target);
    free(lines);
    return whole;
}
