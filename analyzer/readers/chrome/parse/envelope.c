#include "analyzer/readers/chrome/parse/envelope.h"

#include "analyzer/base/stream.h"

static int stop(struct envelope *envelope, enum envelope_status status)
{
    envelope->status = status;
    return false;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct envelope *envelope = context;
    const struct slice key = {(const char *)bytes, size};
    envelope->after_events_key = envelope->depth == 1 && slice_equals(key, SLICE("traceEvents"));
    envelope->after_origin_key =
        envelope->depth == 1 && slice_equals(key, SLICE("beginningOfTime"));
    envelope->bytes_since_value = 0;
    if (envelope->profile != NULL)
        json_profile_key(envelope->profile, key);
    return true;
}

static int on_number(void *context, const char *bytes, size_t size)
{
    struct envelope *envelope = context;
    envelope->bytes_since_value = 0;
    if (envelope->profile != NULL)
        json_profile_value(envelope->profile, (struct slice){bytes, size});
    return !envelope->after_origin_key ||
           nanoseconds_of((struct slice){bytes, size}, &envelope->origin);
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
    return on_number(context, (const char *)bytes, size);
}

static int enter(struct envelope *envelope, bool is_array)
{
    if (envelope->profile != NULL)
        json_profile_open(envelope->profile, is_array,
                          envelope->offset + yajl_get_bytes_consumed(envelope->yajl) - 1);
    return ++envelope->depth <= CHROME_MAX_NESTING || stop(envelope, ENVELOPE_TOO_DEEP);
}

static int on_map(void *context)
{
    struct envelope *envelope = context;
    envelope->is_object = true;
    return enter(envelope, false);
}

static int on_array(void *context)
{
    struct envelope *envelope = context;
    if (envelope->status == ENVELOPE_GOES_ON &&
        (envelope->depth == 0 || envelope->after_events_key))
        return stop(envelope, ENVELOPE_AT_EVENTS);
    return enter(envelope, true);
}

static int on_end(void *context)
{
    struct envelope *envelope = context;
    envelope->depth--;
    if (envelope->profile != NULL)
        json_profile_close(envelope->profile);
    return true;
}

/* A parser that was stopped cannot go on, so a new one is led to the same place. */
static void open_parser(struct envelope *envelope)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    envelope_free(envelope);
    envelope->yajl = json_open(&callbacks, envelope);
    envelope->depth = 0;
    if (envelope->profile != NULL)
        envelope->profile->levels.count = 0;
    if (envelope->status == ENVELOPE_AT_EVENTS)
        json_feed(envelope->yajl, envelope->is_object ? SLICE("{\"\":[") : SLICE("["));
    envelope->status = ENVELOPE_GOES_ON;
}

size_t envelope_feed(struct envelope *envelope, struct slice text)
{
    if (envelope->yajl == NULL || envelope->status == ENVELOPE_AT_EVENTS)
        open_parser(envelope);
    envelope->bytes_since_value += text.size;
    if (json_feed(envelope->yajl, text)) {
        if (envelope->bytes_since_value > CHROME_MAX_EVENT)
            envelope->status = ENVELOPE_TOO_LARGE;
        return text.size;
    }
    if (envelope->status == ENVELOPE_GOES_ON)
        envelope->status = ENVELOPE_MALFORMED;
    const size_t consumed = yajl_get_bytes_consumed(envelope->yajl);
    return consumed < text.size ? consumed : text.size;
}

void envelope_free(struct envelope *envelope)
{
    if (envelope->yajl != NULL)
        yajl_free(envelope->yajl);
    envelope->yajl = NULL;
}

static bool contains(struct slice text, struct slice part)
{
    return memmem(text.bytes, text.size, part.bytes, part.size) != NULL;
}

static bool starts_with_object(struct slice text)
{
    size_t at = 0;
    while (at < text.size && (json_is_space(text.bytes[at]) || text.bytes[at] == ','))
        at++;
    return at < text.size && text.bytes[at] == '{';
}

/* Metadata of any size may come before the events. */
static void read_on(struct envelope *envelope, const char *path, size_t head_size)
{
    struct error error;
    struct stream *stream = stream_open(path, &error);
    if (stream == NULL)
        return;
    char bytes[1 << 15];
    for (size_t size, skipped = head_size;
         envelope->status == ENVELOPE_GOES_ON && envelope->depth > 0 &&
         (size = stream_read(stream, bytes, sizeof bytes)) > skipped;
         skipped = 0)
        envelope_feed(envelope, (struct slice){bytes + skipped, size - skipped});
    stream_close(stream, &error);
}

/* Other arrays of objects, such as compile_commands.json, have no phases. */
bool envelope_recognizes(const char *path, struct slice head)
{
    struct envelope envelope = {0};
    const struct slice text = json_without_mark(head);
    const struct slice rest = slice_from(text, envelope_feed(&envelope, text));
    if (envelope.status == ENVELOPE_GOES_ON && envelope.depth > 0)
        read_on(&envelope, path, head.size);
    envelope_free(&envelope);
    if (envelope.status != ENVELOPE_AT_EVENTS)
        return false;
    return envelope.is_object ||
           (starts_with_object(rest) &&
            (contains(rest, SLICE("\"ph\"")) ||
             (contains(rest, SLICE("\"ts\"")) && contains(rest, SLICE("\"pid\"")))));
}
