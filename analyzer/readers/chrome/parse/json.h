/* What all readers of JSON pass over, and the keys that they look for in damaged text. */
#ifndef ANALYZER_READERS_CHROME_PARSE_JSON_H
#define ANALYZER_READERS_CHROME_PARSE_JSON_H

#include "analyzer/readers/chrome/event.h"

#define JSON_EVENTS_KEY SLICE("\"traceEvents\"")
#define JSON_ORIGIN_KEY SLICE("\"beginningOfTime\"")

static inline bool json_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline size_t json_skip_space(struct slice text, size_t at)
{
    while (at < text.size && json_is_space(text.bytes[at]))
        at++;
    return at;
}

static inline struct slice json_without_mark(struct slice text)
{
    const struct slice byte_order_mark = SLICE("\xef\xbb\xbf");
    return slice_starts_with(text, byte_order_mark) ? slice_from(text, byte_order_mark.size) : text;
}

#endif
