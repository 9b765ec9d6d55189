#include "analyzer/readers/native/arguments.h"

#include "analyzer/base/memory.h"

#include <string.h>

/* Spelled as those of a Chrome trace are. */
static uint32_t key_of(struct native_arguments *arguments, uint32_t name)
{
    ARRAY_RESERVE(&arguments->keys, (size_t)name + 1);
    uint32_t *known = &arguments->keys.items[name];
    if (*known == 0) {
        char *key = memory_format("args.%s", trace_name(arguments->reader, name));
        *known = sink_name(arguments->sink, key, strlen(key));
        free(key);
    }
    return *known;
}

void native_feed_argument(struct native_arguments *arguments, struct sink_track *track,
                          const struct trace_event *event)
{
    const struct record *record = &event->record;
    const int64_t type = record_value(record, ARG_TYPE, ARG_INT);
    const uint32_t key = key_of(arguments, event->name);
    struct sink_arg arg = {
        .key = key,
        .flat_key = key,
        .type = type == ARG_INT    ? SINK_ARG_INT
                : type == ARG_REAL ? SINK_ARG_REAL
                : type == ARG_TEXT ? SINK_ARG_STRING
                                   : SINK_ARG_NULL,
        .integer = record_value(record, ARG_BITS, 0),
        .text = record->text,
        .text_size = record->text_size,
    };
    memcpy(&arg.real, &arg.integer, sizeof arg.real);
    sink_set_arg(track, &arg);
}
