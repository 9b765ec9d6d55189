#include "analyzer/readers/reports/prefix.h"

#include "analyzer/readers/reports/scan.h"

#include <string.h>

enum {
    MAX_PLAIN_WORDS = 2 /* before the mark that shows them to be a label: a host, then a unit */
};

void job_label_add(struct job_label *label, const char *text, size_t size)
{
    const size_t room = sizeof label->text - label->size;
    memcpy(label->text + label->size, text, size < room ? size : room);
    label->size += size < room ? size : room;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

/* Blanks within square brackets end no word, and MSBuild leaves none after "3>". */
static const char *word_end(const char *at)
{
    const char *start = at;
    while (is_digit(*at) || (at > start && *at == ':'))
        at++;
    if (at > start && *at == '>')
        return at + 1;
    for (size_t depth = 0; *at != '\0' && (depth > 0 || !is_blank(*at)); at++)
        if (*at == '[')
            depth++;
        else if (*at == ']' && depth > 0)
            depth--;
    return at;
}

/* Digits and what dates and times have between them. A whole number in brackets is a job's, and
 * so is one before a colon, as ctest and srun print it. */
static bool is_clock(const char *word, const char *end)
{
    const bool has_brackets = *word == '[' || *word == '(';
    const char *first = word + strspn(word, "[(+ ");
    if (!is_digit(*first))
        return false;
    const char *after = first + strspn(first, "0123456789");
    if (has_brackets ? *after == ']' : *after == ':' && after + 1 == end)
        return false;
    return first + strspn(first, "0123456789.,:/+-TZhmsu%]) ") >= end;
}

static char kind_of(const char *word, const char *end)
{
    if (end[-1] == ']' || end[-1] == '>' || end[-1] == '|' || end[-1] == ':')
        return end[-1];
    return is_clock(word, end) ? '0' : 'a';
}

static bool ends_label(const char *word, const char *end, size_t plain_words)
{
    const char kind = kind_of(word, end);
    if (kind == '|' || (kind == ':' && end - word > 1 && end[-2] == ']'))
        return true;
    if (kind == '>')
        return memchr(word, '<', (size_t)(end - word)) == NULL;
    if (kind == ']')
        return plain_words == 0 && *word == '[';
    return plain_words == 0 && (kind != 'a' || (*word == '#' && is_digit(word[1])));
}

const char *prefix_guess(const char *line, const char *limit)
{
    const char *own = line;
    const char *end = line;
    size_t plain_words = 0;
    for (size_t count = 0; count < MAX_PREFIX_WORDS && plain_words <= MAX_PLAIN_WORDS; count++) {
        const char *word = after_blanks(end);
        end = word_end(word);
        if (end == word || end > limit || after_blanks(end) == limit ||
            memchr(word, ';', (size_t)(end - word)) != NULL)
            break;
        if (ends_label(word, end, plain_words)) {
            own = end;
            plain_words = 0;
        } else {
            plain_words++;
        }
    }
    return own;
}

const char *prefix_end(const struct input_format *format, const char *line)
{
    if (format->own_text != NULL)
        return format->own_text(line);
    if (format->is_sign_line(line))
        return line;
    const char *own = prefix_guess(line, strchr(line, '\0'));
    return own != line && format->is_sign_line(after_blanks(own)) ? after_blanks(own) : NULL;
}

struct prefix_shape prefix_shape_of(const char *line, const char *end)
{
    struct prefix_shape shape = {0};
    for (const char *word = after_blanks(line); word < end && shape.count < MAX_PREFIX_WORDS;) {
        const char *next = word_end(word);
        shape.is_glued = next > end;
        next = next < end ? next : end;
        const char kind = kind_of(word, next);
        shape.ends[shape.count++] = kind;
        shape.inner_marks = 0;
        for (const char *at = word; at + 1 < next; at++)
            shape.inner_marks += *at == kind;
        word = after_blanks(next);
    }
    return shape;
}

/* The tool's own text may follow the last mark with no blank between. */
static const char *last_word_end(const char *word, const char *end,
                                 const struct prefix_shape *shape)
{
    const char kind = shape->ends[shape->count - 1];
    const bool may_recur = !shape->is_glued && (kind == ':' || kind == ']');
    if (kind == 'a' || kind == '0' || word == end || (may_recur && end[-1] == kind))
        return end;
    size_t marks = 0;
    for (const char *at = word; at < end; at++)
        if (*at == kind && marks++ == shape->inner_marks)
            return at + 1;
    return end;
}

const char *prefix_skip(const struct prefix_shape *shape, const char *line, struct job_label *label)
{
    const size_t label_size = label != NULL ? label->size : 0;
    const char *end = line;
    for (size_t index = 0; index < shape->count; index++) {
        const char *word = after_blanks(end);
        end = word_end(word);
        if (index + 1 == shape->count)
            end = last_word_end(word, end, shape);
        if (end == word || kind_of(word, end) != shape->ends[index]) {
            if (label != NULL)
                label->size = label_size;
            return NULL;
        }
        if (label != NULL && !is_clock(word, end))
            job_label_add(label, word, (size_t)(end - word));
    }
    return end > line && *end == ' ' ? end + 1 : end;
}
