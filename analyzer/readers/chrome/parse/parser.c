#include "analyzer/readers/chrome/parse/parser.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/parse/loose.h"
#include "analyzer/readers/chrome/sorter.h"

#include <stdio.h>

enum {
    IN_LIST = 1, /* depths */
    IN_EVENT = 2,
    IN_MEMBER = 3,
};

struct container {
    size_t key_size; /* of its own key in `key` */
    bool is_array;
    size_t next_index;
};

struct parser {
    struct stretch *stretch;
    yajl_handle yajl; /* NULL while `loose` reads */
    struct loose loose;
    size_t start;    /* of what either was given, in the text */
    enum flaw cause; /* if the event cannot be read */
    bool lacks_arguments;
    size_t depth;
    enum field member; /* of the event */
    enum field target; /* of the next value */
    bool has_members;
    struct fields fields;
    byte_array decoded[FIELD_COUNT];
    byte_array key;
    struct container containers[CHROME_MAX_NESTING + IN_EVENT];
};

static inline enum field field_named(struct slice key)
{
#define MATCH(literal, field)              \
    if (slice_equals(key, SLICE(literal))) \
    return field
    MATCH("ph", FIELD_PHASE);
    MATCH("ts", FIELD_TS);
    MATCH("pid", FIELD_PID);
    MATCH("tid", FIELD_TID);
    MATCH("dur", FIELD_DUR);
    MATCH("name", FIELD_NAME);
    MATCH("args", FIELD_ARGS);
    MATCH("cat", FIELD_CATEGORY);
    MATCH("id", FIELD_ID);
    MATCH("id2", FIELD_ID2);
    MATCH("scope", FIELD_SCOPE);
    MATCH("s", FIELD_INSTANT_SCOPE);
    MATCH("bp", FIELD_BINDING_POINT);
    MATCH("bind_id", FIELD_BIND_ID);
    MATCH("flow_in", FIELD_FLOW_IN);
    MATCH("flow_out", FIELD_FLOW_OUT);
    MATCH("sf", FIELD_STACK_FRAME);
    MATCH("traceEvents", FIELD_EVENTS);
#undef MATCH
    return FIELD_OTHER;
}

static size_t position(const struct parser *parser)
{
    return parser->start +
           (parser->yajl != NULL ? yajl_get_bytes_consumed(parser->yajl) : parser->loose.at);
}

static struct damaged_text place_at(struct stretch *stretch, size_t at)
{
    return (struct damaged_text){stretch->text, at, stretch->offset, stretch->is_last,
                                 &stretch->batch.facts};
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct parser *parser = context;
    const struct slice key = {(const char *)bytes, size};
    if (parser->depth == IN_EVENT) {
        parser->target = parser->member = field_named(key);
        parser->has_members = true;
    } else if (parser->member == FIELD_ARGS) {
        parser->key.count = parser->containers[parser->depth].key_size;
        if (parser->depth > IN_MEMBER)
            bytes_append(&parser->key, ".", 1);
        bytes_append(&parser->key, bytes, size);
    } else if (parser->member == FIELD_ID2) {
        parser->target = slice_equals(key, SLICE("local"))    ? FIELD_LOCAL_ID
                         : slice_equals(key, SLICE("global")) ? FIELD_ID
                                                              : FIELD_OTHER;
    }
    return true;
}

/* In an array, a value's key ends with its index. */
static void complete_key(struct parser *parser)
{
    struct container *container = &parser->containers[parser->depth];
    if (parser->depth == IN_EVENT)
        parser->key.count = 0;
    if (!container->is_array)
        return;
    char index[24];
    const int size = snprintf(index, sizeof index, "[%zu]", container->next_index++);
    parser->key.count = container->key_size;
    bytes_append(&parser->key, index, (size_t)size);
}

static inline void set_field(struct parser *parser, enum field field, struct slice value)
{
    /* A string with escapes is in a buffer that yajl uses again. */
    const struct slice *text = &parser->stretch->text;
    if ((uintptr_t)value.bytes - (uintptr_t)text->bytes >= text->size && value.size > 0) {
        parser->decoded[field].count = 0;
        bytes_append(&parser->decoded[field], value.bytes, value.size);
        value = bytes_slice(&parser->decoded[field]);
    }
    parser->fields.values[field] = value;
    parser->fields.present |= 1U << field;
}

static int add_argument(struct parser *parser, enum argument_type type, struct slice value)
{
    complete_key(parser);
    const struct argument argument = {type, bytes_slice(&parser->key), value};
    if (parser->fields.arguments.count + argument.key.size + value.size > CHROME_MAX_VALUES)
        parser->lacks_arguments = true;
    else if (type == ARGUMENT_STRING && slice_equals(argument.key, SLICE("detail")))
        set_field(parser, FIELD_DETAIL, value);
    else
        argument_append(&parser->fields.arguments, &argument);
    return true;
}

static inline int on_value(struct parser *parser, enum argument_type type, struct slice value)
{
    if (parser->depth == IN_LIST)
        return false;
    if (parser->target < FIELD_COUNT && type != ARGUMENT_NULL)
        set_field(parser, parser->target, value);
    return parser->target != FIELD_ARGS || parser->depth == IN_EVENT ||
           add_argument(parser, type, value);
}

static int on_null(void *context)
{
    return on_value(context, ARGUMENT_NULL, SLICE(""));
}

static int on_boolean(void *context, int value)
{
    return on_value(context, ARGUMENT_BOOLEAN, value ? SLICE("1") : SLICE("0"));
}

static int on_number(void *context, const char *bytes, size_t size)
{
    return on_value(context, ARGUMENT_NUMBER, (struct slice){bytes, size});
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
    return on_value(context, ARGUMENT_STRING, (struct slice){(const char *)bytes, size});
}

static int enter(struct parser *parser, bool is_array)
{
    if (parser->depth > CHROME_MAX_NESTING) {
        parser->cause = FLAW_TOO_DEEP;
        return false;
    }
    if (parser->member == FIELD_ARGS)
        complete_key(parser);
    else
        parser->target = FIELD_OTHER;
    parser->containers[++parser->depth] = (struct container){parser->key.count, is_array, 0};
    return true;
}

static int on_map(void *context)
{
    struct parser *parser = context;
    if (parser->depth == IN_LIST) {
        parser->fields.offset = parser->stretch->offset + position(parser) - 1;
        parser->fields.present = 0;
        parser->fields.arguments.count = 0;
        parser->member = FIELD_OTHER;
        parser->has_members = parser->lacks_arguments = false;
    }
    return enter(parser, false);
}

static bool has_oversized_fields(const struct fields *fields)
{
    size_t size = 0;
    for (enum field field = 0; field < FIELD_DETAIL; field++)
        size += fields_have(fields, field) ? fields->values[field].size : 0;
    return size > CHROME_MAX_VALUES;
}

/* False if the object is not to be recorded. */
static bool vet_event(struct parser *parser, size_t start, size_t end)
{
    struct stretch *stretch = parser->stretch;
    if (stretch->damage.is_lost && !fields_have(&parser->fields, FIELD_PHASE)) {
        const struct damaged_text place = place_at(stretch, start);
        damage_skip_object(&stretch->damage, &place, end);
        return false;
    }
    stretch->damage = (struct damage){0};
    const bool is_oversized =
        end - start > CHROME_MAX_EVENT || has_oversized_fields(&parser->fields);
    if (is_oversized || parser->lacks_arguments)
        facts_note(&stretch->batch.facts, is_oversized ? FLAW_TOO_LARGE : FLAW_LARGE_ARGUMENTS,
                   parser->fields.offset);
    return !is_oversized;
}

static int on_map_end(void *context)
{
    struct parser *parser = context;
    struct stretch *stretch = parser->stretch;
    if (--parser->depth != IN_LIST)
        return true;
    const size_t start = parser->fields.offset - stretch->offset;
    const size_t end = stretch->consumed = position(parser);
    const bool is_usual =
        !stretch->damage.is_lost && !parser->lacks_arguments && end - start <= CHROME_MAX_VALUES;
    if (parser->has_members && (is_usual || vet_event(parser, start, end)))
        fields_record(&parser->fields, &stretch->batch);
    return true;
}

static int on_array(void *context)
{
    struct parser *parser = context;
    if (parser->depth == IN_EVENT && parser->member == FIELD_EVENTS) {
        parser->stretch->ending = STRETCH_AT_DOCUMENT;
        return false;
    }
    return parser->depth != IN_LIST && enter(parser, true);
}

static int on_array_end(void *context)
{
    struct parser *parser = context;
    return --parser->depth >= IN_LIST;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_map,
    .yajl_map_key = on_key,
    .yajl_end_map = on_map_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

/* Parses events that are valid JSON from `consumed` on. False if anything else comes before the end
 * of the text. */
static bool parse_clean_events(struct parser *parser)
{
    parser->start = parser->stretch->consumed;
    parser->depth = 0;
    parser->member = FIELD_OTHER;
    parser->yajl = json_open(&callbacks, parser);
    const bool sound = json_feed(parser->yajl, SLICE("[")) &&
                       json_feed(parser->yajl, slice_from(parser->stretch->text, parser->start));
    yajl_free(parser->yajl);
    parser->yajl = NULL;
    return sound;
}

/* Parses the one event at `consumed`. Its repairs count only if it is read to its end. */
static enum loose_status parse_loose_event(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    struct facts repairs = {0};
    parser->start = stretch->consumed;
    parser->depth = IN_LIST;
    parser->loose = (struct loose){.callbacks = &callbacks, .context = parser, .repairs = &repairs};
    const enum loose_status status =
        loose_parse(&parser->loose, slice_from(stretch->text, parser->start),
                    stretch->offset + parser->start, stretch->is_last);
    loose_free(&parser->loose);
    if (status == LOOSE_WHOLE && !stretch->damage.is_lost)
        facts_add_flaws(&stretch->batch.facts, &repairs);
    return status;
}

static size_t skip_separators(struct slice text, size_t at)
{
    while (at < text.size && (text.bytes[at] == ',' || json_is_space(text.bytes[at])))
        at++;
    return text.size - json_without_mark(slice_from(text, at)).size;
}

/* An event that is open at the file's end was not cut there, if it has taken in others. */
static bool has_later_events(struct slice text)
{
    const struct slice phase = SLICE("\"ph\"");
    const struct slice after_phase = slice_after(text, phase);
    return slice_contains(after_phase, phase) ||
           slice_contains(slice_after(text, SLICE("\n{")), phase);
}

/* Goes past at least one object, or sets `cause`. False if it takes more text. */
static bool parse_objects(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const size_t start = stretch->consumed;
    const struct slice rest = slice_from(stretch->text, start);
    parser->cause = FLAW_MALFORMED;
    bool is_open = parse_clean_events(parser);
    if (stretch->consumed > start || stretch->ending != STRETCH_OPEN ||
        parser->cause != FLAW_MALFORMED)
        return true;
    if (!is_open || stretch->is_last) {
        const enum loose_status status = parse_loose_event(parser);
        is_open = status == LOOSE_GOES_ON;
        parser->cause = status == LOOSE_TOO_DEEP ? FLAW_TOO_DEEP : FLAW_MALFORMED;
    }
    if (is_open && rest.size > CHROME_MAX_EVENT)
        parser->cause = FLAW_TOO_LARGE;
    return !is_open || rest.size > CHROME_MAX_EVENT || (stretch->is_last && has_later_events(rest));
}

/* An array of events need not be closed before `cat` adds the next. */
static bool starts_array_of_events(const struct stretch *stretch, size_t at)
{
    const struct slice text = stretch->text;
    const size_t next = json_skip_space(text, at + 1);
    return text.bytes[at] == '[' && (next == text.size || text.bytes[next] == '{') &&
           (!stretch->damage.is_lost || (at > 0 && text.bytes[at - 1] == '\n'));
}

static void parse_all(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const struct slice text = stretch->text;
    while (stretch->ending == STRETCH_OPEN) {
        const size_t start = stretch->consumed = skip_separators(text, stretch->consumed);
        const struct damaged_text place = place_at(stretch, start);
        parser->cause = FLAW_STRAY_TEXT;
        if (start == text.size || (text.bytes[start] == '{' && !parse_objects(parser)))
            return;
        if (stretch->consumed > start || stretch->ending != STRETCH_OPEN)
            continue;
        if (text.bytes[start] == ']' && !stretch->is_bare &&
            (!stretch->damage.is_lost || damage_ends_events(&stretch->damage, &place)))
            stretch->ending = STRETCH_CLOSED;
        else if (starts_array_of_events(stretch, start))
            stretch->ending = STRETCH_AT_DOCUMENT;
        else
            stretch->consumed = damage_skip(&stretch->damage, &place, parser->cause);
    }
}

void stretch_parse(struct stretch *stretch)
{
    struct parser parser = {.stretch = stretch};
    /* Records are about as large as their text, and growing would clear and copy them. */
    const size_t room = stretch->text.size + stretch->text.size / 4 + 1;
    stretch->batch.whole = (byte_array){memory_resize(NULL, room, 1), 0, room};
    parse_all(&parser);
    for (size_t field = 0; field < FIELD_COUNT; field++)
        ARRAY_FREE(&parser.decoded[field]);
    ARRAY_FREE(&parser.key);
    ARRAY_FREE(&parser.fields.arguments);
    ARRAY_FREE(&parser.fields.id);
    events_sort(&stretch->batch.whole, ORDER_LONGER_FIRST);
    events_sort(&stretch->batch.halves, ORDER_FOR_PAIRING);
    events_sort(&stretch->batch.sampled, ORDER_BY_THREAD);
}

void stretch_free(struct stretch *stretch)
{
    ARRAY_FREE(&stretch->batch.whole);
    ARRAY_FREE(&stretch->batch.halves);
    ARRAY_FREE(&stretch->batch.sampled);
    facts_free(&stretch->batch.facts);
}
