/* yajl, set up for traces. */
#ifndef ANALYZER_READERS_CHROME_PARSE_JSON_H
#define ANALYZER_READERS_CHROME_PARSE_JSON_H

#include "analyzer/readers/chrome/event.h"

#include <yajl/yajl_parse.h>

#define JSON_EVENTS_KEY SLICE("\"traceEvents\"")
#define JSON_ORIGIN_KEY SLICE("\"beginningOfTime\"")

/* Strings may be any bytes: the sink makes them valid UTF-8. */
static inline yajl_handle json_open(const yajl_callbacks *callbacks, void *context)
{
    yajl_handle yajl = yajl_alloc(callbacks, NULL, context);
    yajl_config(yajl, yajl_dont_validate_strings, 1);
    return yajl;
}

static inline bool json_feed(yajl_handle yajl, struct slice text)
{
    return yajl_parse(yajl, (const unsigned char *)text.bytes, text.size) == yajl_status_ok;
}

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
