#include "analyzer/readers/chrome/arguments.h"

#include <errno.h>
#include <math.h>

enum {
    MAX_NUMBER = 400
};

static bool terminate(struct slice text, char copy[MAX_NUMBER + 1])
{
    if (text.size == 0 || text.size > MAX_NUMBER)
        return false;
    *(char *)mempcpy(copy, text.bytes, text.size) = '\0';
    errno = 0;
    return true;
}

bool integer_of(struct slice text, int64_t *value)
{
    char copy[MAX_NUMBER + 1];
    char *end = NULL;
    if (!terminate(text, copy))
        return false;
    *value = strtoll(copy, &end, 10);
    return errno == 0 && end == copy + text.size;
}

bool id_of(struct slice text, int64_t *value)
{
    const char *point = text.size > 0 ? memchr(text.bytes, '.', text.size) : NULL;
    const size_t whole = point != NULL ? (size_t)(point - text.bytes) : text.size;
    for (size_t at = whole + 1; at < text.size; at++)
        if (text.bytes[at] != '0')
            return false;
    return integer_of((struct slice){text.bytes, whole}, value);
}

bool real_of(struct slice text, double *value)
{
    char copy[MAX_NUMBER + 1];
    char *end = NULL;
    if (!terminate(text, copy))
        return false;
    *value = strtod(copy, &end);
    return end == copy + text.size && isfinite(*value);
}

static void read_keys(byte_array *text, struct sink *sink, struct slice key, struct sink_arg *arg)
{
    text->count = 0;
    bytes_append(text, "args.", strlen("args."));
    bytes_append(text, key.bytes, key.size);
    arg->flat_key = arg->key = sink_name(sink, text->items, text->count);
    size_t kept = 0;
    bool in_index = false;
    for (size_t at = 0; at < text->count; at++) {
        const char byte = text->items[at];
        in_index = in_index || byte == '[';
        text->items[kept] = byte;
        kept += !in_index;
        in_index = in_index && byte != ']';
    }
    if (kept < text->count)
        arg->flat_key = sink_name(sink, text->items, kept);
}

static bool needs_detail(const struct event *event)
{
    struct slice rest = event_text(event, TEXT_ARGUMENTS);
    if ((event->flags & EVENT_HAS_DETAIL) == 0)
        return false;
    for (struct argument argument; argument_next(&rest, &argument);)
        if ((slice_equals(argument.key, SLICE("path")) ||
             slice_equals(argument.key, SLICE("fileName"))) &&
            slice_equals(argument.value, event_text(event, TEXT_DETAIL)))
            return false;
    return true;
}

void arguments_read(struct arguments *arguments, struct sink *sink, const struct event *event,
                    struct slice detail)
{
    arguments->list.count = 0;
    if (needs_detail(event)) {
        struct sink_arg arg = {
            .type = SINK_ARG_STRING, .text = detail.bytes, .text_size = detail.size};
        read_keys(&arguments->text, sink, SLICE("detail"), &arg);
        ARRAY_PUSH(&arguments->list, arg);
    }
    struct argument argument;
    for (struct slice rest = event_text(event, TEXT_ARGUMENTS); argument_next(&rest, &argument);) {
        struct sink_arg arg = {.type = SINK_ARG_STRING,
                               .text = argument.value.bytes,
                               .text_size = argument.value.size};
        read_keys(&arguments->text, sink, argument.key, &arg);
        if (argument.type == ARGUMENT_NULL)
            arg.type = SINK_ARG_NULL;
        else if (argument.type != ARGUMENT_STRING && integer_of(argument.value, &arg.integer))
            arg.type = argument.type == ARGUMENT_BOOLEAN ? SINK_ARG_BOOL : SINK_ARG_INT;
        else if (argument.type == ARGUMENT_NUMBER && real_of(argument.value, &arg.real))
            arg.type = SINK_ARG_REAL;
        ARRAY_PUSH(&arguments->list, arg);
    }
}

void arguments_free(struct arguments *arguments)
{
    ARRAY_FREE(&arguments->list);
    ARRAY_FREE(&arguments->text);
}
