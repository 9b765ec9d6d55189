#include "analyzer/readers/chrome/parse/envelope.h"

#include "analyzer/base/stream.h"

enum {
    PEEKED_BYTES = 64 << 10, /* of an object, to tell whether it is an event */
    PEEKED_LINE = 1 << 10,   /* of one that is malformed */
    LONGEST_KEY = 32,        /* of those at which reading resumes */
};

static bool on_key(void *context, struct slice key)
{
    struct envelope *envelope = context;
    const bool is_outer = envelope->loose.depth == 1;
    envelope->after_events_key = is_outer && slice_equals(key, SLICE("traceEvents"));
    envelope->after_origin_key = is_outer && slice_equals(key, SLICE("beginningOfTime"));
    if (envelope->profile != NULL)
        json_profile_key(envelope->profile, key);
    return true;
}

static void note(const struct envelope *envelope, enum flaw flaw, uint64_t offset)
{
    if (envelope->facts != NULL)
        facts_note(envelope->facts, flaw, offset);
}

static void on_value(void *context, enum argument_type type, struct slice value)
{
    struct envelope *envelope = context;
    if (type != ARGUMENT_NUMBER && type != ARGUMENT_STRING)
        return;
    if (envelope->profile != NULL)
        json_profile_value(envelope->profile, value);
    if (envelope->after_origin_key && !nanoseconds_of(value, &envelope->origin))
        note(envelope, FLAW_ORIGIN, envelope->offset + envelope->loose.at);
}

static void enter(struct envelope *envelope, bool is_array)
{
    if (envelope->profile != NULL)
        json_profile_open(envelope->profile, is_array, envelope->offset + envelope->loose.at - 1);
}

/* Stops at an array of events. */
static bool on_enter(void *context, bool is_array)
{
    struct envelope *envelope = context;
    enter(envelope, is_array);
    return !is_array || (envelope->loose.depth > 1 && !envelope->after_events_key);
}

static void on_leave(void *context)
{
    const struct envelope *envelope = context;
    if (envelope->profile != NULL)
        json_profile_close(envelope->profile);
}

struct peek {
    struct loose loose;
    bool has_phase;
    bool has_arguments;
};

static bool peek_key(void *context, struct slice key)
{
    struct peek *peek = context;
    if (peek->loose.depth > 1)
        return true;
    peek->has_phase = slice_equals(key, SLICE("ph"));
    peek->has_arguments |= slice_equals(key, SLICE("args"));
    return !peek->has_phase && !slice_equals(key, SLICE("traceEvents"));
}

static bool peek_enter(void *context, bool is_array)
{
    (void)context, (void)is_array;
    return true;
}

/* Whether the object that the text starts with is an event. False if it takes more text to tell. */
static bool peek_object(struct slice text, bool is_last, bool *is_event)
{
    static const struct loose_handler handler = {.take_key = peek_key, .enter = peek_enter};
    struct peek peek = {.loose = {.handler = &handler, .context = &peek}};
    const bool is_long = text.size >= PEEKED_BYTES;
    text.size = is_long ? PEEKED_BYTES : text.size;
    const enum loose_status status = loose_parse(&peek.loose, text, 0, false);
    loose_free(&peek.loose);
    *is_event = peek.has_phase || (status == LOOSE_GOES_ON && is_long && peek.has_arguments);
    if (status == LOOSE_MALFORMED) {
        const char *end =
            memchr(text.bytes, '\n', text.size < PEEKED_LINE ? text.size : PEEKED_LINE);
        const struct slice line = {text.bytes, end != NULL ? (size_t)(end - text.bytes) : 0};
        *is_event = slice_contains(line, SLICE("\"ph\"")) && !slice_contains(line, JSON_EVENTS_KEY);
    }
    return status != LOOSE_GOES_ON || is_long || is_last;
}

static void leave_document(struct envelope *envelope)
{
    envelope->loose.depth = 0;
    envelope->after_events_key = envelope->after_origin_key = false;
    if (envelope->profile != NULL)
        envelope->profile->levels.count = 0;
}

static void lose(struct envelope *envelope, enum flaw cause, uint64_t offset)
{
    if (!envelope->is_lost)
        note(envelope, cause, offset);
    envelope->is_lost = true;
    envelope->is_in_list = false; /* its end may be passed over */
    envelope->is_malformed |= cause != FLAW_METADATA_LIMIT;
    leave_document(envelope);
}

/* The steps take what they can of the text, and are false if envelope_feed() must return. */
struct step {
    struct slice text;
    bool is_last;
    size_t taken;
};

static bool end_document(struct envelope *envelope)
{
    envelope->status = ENVELOPE_AT_DOCUMENT;
    envelope->has_events = false;
    return false;
}

static bool read_values(struct envelope *envelope, struct step *step)
{
    struct loose *loose = &envelope->loose;
    const enum loose_status status =
        loose_parse(loose, step->text, envelope->offset, step->is_last);
    const uint64_t offset = envelope->offset + loose->at;
    step->taken = loose->at;
    if (status == LOOSE_STOPPED) {
        envelope->status = ENVELOPE_AT_EVENTS;
        envelope->has_events = true;
        envelope->after_events_key = false;
        return false;
    }
    if (status == LOOSE_WHOLE && !envelope->has_events) {
        note(envelope, FLAW_OTHER_JSON, envelope->start);
    } else if (status == LOOSE_MALFORMED) {
        lose(envelope, FLAW_METADATA, offset);
        /* The quote that seemed to close a cut string may open the next document's first key. */
        step->taken -= step->taken > 0 && step->text.bytes[step->taken - 1] == '"';
    } else if (status == LOOSE_TOO_DEEP ||
               (status == LOOSE_GOES_ON && step->text.size - step->taken > CHROME_MAX_VALUES)) {
        lose(envelope, FLAW_METADATA_LIMIT, offset);
    } else if (status == LOOSE_GOES_ON) {
        return false;
    }
    return true;
}

/* Of a whole line that is a comment or a fence of Markdown, as pasted text has them; else 0. */
static size_t remark_size(struct slice text)
{
    if (!slice_starts_with(text, SLICE("//")) && !slice_starts_with(text, SLICE("#")) &&
        !slice_starts_with(text, SLICE("```")))
        return 0;
    const char *end = memchr(text.bytes, '\n', text.size);
    return end != NULL ? (size_t)(end - text.bytes) : 0;
}

static bool begin_document(struct envelope *envelope, struct step *step)
{
    const struct slice text = step->text;
    const char first = text.bytes[0];
    const size_t mark = text.size - json_without_mark(text).size;
    if (mark > 0 || first == ',' || json_is_space(first)) {
        step->taken = mark > 0 ? mark : 1;
        return true;
    }
    if (first == ']' && envelope->is_in_list) {
        envelope->is_in_list = false;
        step->taken = 1;
        return true;
    }
    step->taken = remark_size(text);
    if (step->taken > 0) {
        note(envelope, FLAW_TRAILING, envelope->offset);
        return true;
    }
    const size_t second = json_skip_space(text, 1);
    bool is_event = false;
    if (!step->is_last && (second == text.size || text.size < sizeof "\xef\xbb") &&
        text.size < PEEKED_BYTES)
        return false;
    if (first == '{' && !envelope->awaits_object && !peek_object(text, step->is_last, &is_event))
        return false;
    if (first != '{' && (first != '[' || (envelope->has_events && second < text.size &&
                                          strchr("{],", text.bytes[second]) == NULL))) {
        lose(envelope, FLAW_TRAILING, envelope->offset);
        return true;
    }
    if (envelope->has_events)
        return end_document(envelope);
    envelope->start = envelope->offset;
    envelope->is_object = first == '{' && !is_event;
    envelope->awaits_object = false;
    if (!is_event)
        return read_values(envelope, step);
    envelope->status = ENVELOPE_AT_LINES;
    envelope->has_events = true;
    return false;
}

/* Goes on as if in the outermost object, before a key. */
static bool resume_at_key(struct envelope *envelope)
{
    envelope->is_lost = false;
    envelope->is_object = true;
    envelope->loose.depth = 1;
    envelope->loose.is_array[1] = false;
    envelope->loose.expects = LOOSE_KEY;
    enter(envelope, false);
    return true;
}

/* Looks for a key that matters, for events, or for an array of them that starts anew. */
static bool resume(struct envelope *envelope, struct step *step)
{
    for (; step->taken < step->text.size; step->taken++) {
        const struct slice rest = slice_from(step->text, step->taken);
        bool is_event = false;
        if (rest.size < LONGEST_KEY && !step->is_last)
            return false;
        if (slice_starts_with(rest, JSON_EVENTS_KEY))
            return envelope->has_events ? end_document(envelope) : resume_at_key(envelope);
        if (slice_starts_with(rest, JSON_ORIGIN_KEY))
            return resume_at_key(envelope);
        if (slice_starts_with(rest, SLICE("\n[{")) || slice_starts_with(rest, SLICE("\n[\n")) ||
            slice_starts_with(rest, SLICE("\n[\r")) || slice_starts_with(rest, SLICE("}[{"))) {
            step->taken++;
            envelope->is_lost = false;
            return true;
        }
        if (rest.bytes[0] == '{' && !peek_object(rest, step->is_last, &is_event))
            return false;
        if (is_event) {
            envelope->status = ENVELOPE_AT_LINES;
            envelope->has_events = true;
            envelope->is_lost = false;
            return false;
        }
    }
    return false;
}

size_t envelope_feed(struct envelope *envelope, struct slice text, bool is_last)
{
    static const struct loose_handler handler = {on_key, on_enter, on_leave, on_value};
    envelope->loose.handler = &handler;
    envelope->loose.context = envelope;
    envelope->loose.repairs = envelope->facts;
    envelope->status = ENVELOPE_GOES_ON;
    size_t taken = 0;
    for (bool goes_on = true; goes_on && taken < text.size;) {
        struct step step = {slice_from(text, taken), is_last, 0};
        goes_on = envelope->is_lost           ? resume(envelope, &step)
                  : envelope->loose.depth > 0 ? read_values(envelope, &step)
                                              : begin_document(envelope, &step);
        taken += step.taken;
        envelope->offset += step.taken;
    }
    return taken;
}

void envelope_abandon(struct envelope *envelope, bool is_list)
{
    leave_document(envelope);
    envelope->is_in_list = is_list;
    envelope->status = ENVELOPE_GOES_ON;
    envelope->awaits_object = true;
}

void envelope_free(struct envelope *envelope)
{
    loose_free(&envelope->loose);
}

/* The arrays of the first documents may be empty, or be in an array themselves. */
static bool starts_with_object(struct slice text)
{
    size_t at = 0;
    while (at < text.size && (json_is_space(text.bytes[at]) || text.bytes[at] == ',' ||
                              text.bytes[at] == ']' || text.bytes[at] == '['))
        at++;
    return at < text.size && text.bytes[at] == '{';
}

static bool is_in_first_object(const struct envelope *envelope, uint64_t start)
{
    return envelope->status == ENVELOPE_GOES_ON && !envelope->is_malformed &&
           envelope->start == start && (envelope->loose.depth > 0 || envelope->is_lost);
}

/* Metadata of any size may come before the events. The object begins at `start`. */
static bool finds_events(const char *path, size_t start, bool may_be_lines)
{
    struct error error;
    struct stream *stream = stream_open(path, &error);
    if (stream == NULL)
        return false;
    struct envelope envelope = {.offset = start};
    byte_array bytes = {0};
    ARRAY_RESERVE(&bytes, start + 1);
    stream_read(stream, bytes.items, start);
    bool is_last = false;
    do {
        const size_t wanted = bytes.count + 2 * (size_t)PEEKED_BYTES;
        ARRAY_RESERVE(&bytes, bytes.count + wanted);
        const size_t size = stream_read(stream, bytes.items + bytes.count, wanted);
        is_last = size < wanted;
        bytes.count += size;
        const size_t taken = envelope_feed(&envelope, bytes_slice(&bytes), is_last);
        bytes.count -= taken;
        memmove(bytes.items, bytes.items + taken, bytes.count);
    } while (!is_last && is_in_first_object(&envelope, start));
    ARRAY_FREE(&bytes);
    envelope_free(&envelope);
    stream_close(stream, &error);
    return (envelope.status == ENVELOPE_AT_LINES && may_be_lines) ||
           (envelope.status == ENVELOPE_AT_EVENTS && envelope.is_object);
}

/* `tail -c`, or a log's rotation, cuts into the first of the events that are one to a line. */
static bool has_event_on_second_line(struct slice text)
{
    const char *end = memchr(text.bytes, '\n', text.size);
    if (end == NULL)
        return false;
    const struct slice rest = slice_from(text, json_skip_space(text, (size_t)(end - text.bytes)));
    bool is_event = false;
    return slice_starts_with(rest, SLICE("{")) && peek_object(rest, true, &is_event) && is_event &&
           slice_contains(rest, SLICE("\"ts\""));
}

/* Other arrays of objects, such as compile_commands.json, have no phases. */
static bool recognizes_array(const char *path, struct slice head, size_t start)
{
    const struct slice text = slice_from(head, start);
    if (!starts_with_object(slice_from(text, 1)))
        return false;
    if (slice_contains(text, SLICE("\"ph\"")) || slice_contains(text, JSON_EVENTS_KEY) ||
        (slice_contains(text, SLICE("\"ts\"")) && slice_contains(text, SLICE("\"pid\""))))
        return true;
    const size_t first = json_skip_space(head, start + 1);
    return head.bytes[first] == '{' && finds_events(path, first, false);
}

bool envelope_recognizes(const char *path, struct slice head)
{
    size_t start = json_skip_space(head, head.size - json_without_mark(head).size);
    for (size_t size; (size = remark_size(slice_from(head, start))) > 0;)
        start = json_skip_space(head, start + size);
    const struct slice text = slice_from(head, start);
    if (slice_starts_with(text, SLICE("[")))
        return recognizes_array(path, head, start);
    if (!slice_starts_with(text, SLICE("{")))
        return has_event_on_second_line(text);
    struct envelope envelope = {0};
    envelope_feed(&envelope, head, true);
    envelope_free(&envelope);
    if (envelope.status == ENVELOPE_AT_LINES)
        return slice_contains(text, SLICE("\"ts\"")) || slice_contains(text, SLICE("\"pid\""));
    return (envelope.status == ENVELOPE_AT_EVENTS && envelope.is_object) ||
           finds_events(path, start, true);
}
