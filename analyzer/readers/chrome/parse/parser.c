#include "analyzer/readers/chrome/parse/parser.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/parse/json.h"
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
    yajl_handle yajl;
    size_t start; /* of what yajl was given, in the text */
    size_t stopped_at;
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
#undef MATCH
    return FIELD_OTHER;
}

static size_t position(const struct parser *parser)
{
    return parser->start + yajl_get_bytes_consumed(parser->yajl);
}

static int stop(struct parser *parser, enum stretch_ending ending)
{
    parser->stretch->ending = ending;
    return false;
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
    if (type == ARGUMENT_STRING && slice_equals(argument.key, SLICE("detail")))
        set_field(parser, FIELD_DETAIL, value);
    else
        argument_append(&parser->fields.arguments, &argument);
    return parser->fields.arguments.count <= CHROME_MAX_EVENT || stop(parser, STRETCH_TOO_LARGE);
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
    if (parser->depth > CHROME_MAX_NESTING)
        return stop(parser, STRETCH_TOO_DEEP);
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
        parser->has_members = false;
    }
    return enter(parser, false);
}

static int on_map_end(void *context)
{
    struct parser *parser = context;
    struct stretch *stretch = parser->stretch;
    if (--parser->depth != IN_LIST)
        return true;
    if (stretch->offset + position(parser) - parser->fields.offset > CHROME_MAX_EVENT)
        return stop(parser, STRETCH_TOO_LARGE);
    stretch->is_lost &= !fields_have(&parser->fields, FIELD_PHASE);
    if (parser->has_members && !stretch->is_lost)
        fields_record(&parser->fields, &stretch->batch);
    stretch->consumed = position(parser);
    return true;
}

static int on_array(void *context)
{
    struct parser *parser = context;
    return parser->depth != IN_LIST && enter(parser, true);
}

static int on_array_end(void *context)
{
    struct parser *parser = context;
    return --parser->depth >= IN_LIST;
}

/* Parses events from `consumed` on. False if anything else comes before the end of the text. */
static bool parse_events(struct parser *parser)
{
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
    const struct slice text = parser->stretch->text;
    parser->start = parser->stretch->consumed;
    parser->depth = 0;
    parser->member = FIELD_OTHER;
    parser->yajl = json_open(&callbacks, parser);
    const bool sound = json_feed(parser->yajl, SLICE("[")) &&
                       json_feed(parser->yajl, slice_from(text, parser->start));
    parser->stopped_at = position(parser);
    yajl_free(parser->yajl);
    return sound;
}

static bool is_separator(char byte)
{
    return byte == ',' || json_is_space(byte);
}

/* Copies the event at the start of the text with blanks for its commas before `}` and `]`. False
 * if it has none, or no end nearby. */
static bool blank_stray_commas(struct slice text, byte_array *copy)
{
    enum {
        LARGEST = 64 << 10
    };
    bool in_string = false;
    bool has_stray = false;
    size_t comma = 0;
    size_t depth = 0;
    for (size_t at = 0; at < text.size && at < LARGEST; at++) {
        const char byte = text.bytes[at];
        ARRAY_PUSH(copy, byte);
        if (in_string && byte == '\\' && at + 1 < text.size) {
            ARRAY_PUSH(copy, text.bytes[++at]);
        } else if (byte == '"') {
            in_string = !in_string;
        } else if (!in_string && (byte == '{' || byte == '[')) {
            depth++;
        } else if (!in_string && (byte == '}' || byte == ']')) {
            has_stray |= comma != 0;
            copy->items[comma] = comma != 0 ? ' ' : '{';
            if (--depth == 0)
                return has_stray;
        }
        if (!json_is_space(byte))
            comma = !in_string && byte == ',' ? at : 0;
    }
    return false;
}

/* Asked first, since the search for a malformed event's end may go far. */
static bool stopped_at_stray_comma(const struct parser *parser)
{
    const struct slice text = parser->stretch->text;
    size_t at = parser->stopped_at < text.size ? parser->stopped_at : text.size;
    if (at == 0 || (text.bytes[--at] != '}' && text.bytes[at] != ']'))
        return false;
    while (at > 0 && json_is_space(text.bytes[at - 1]))
        at--;
    return at > 0 && text.bytes[at - 1] == ',';
}

/* The copy is as long as the event, so every place in it stays true. */
static bool parse_without_stray_commas(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const struct slice text = stretch->text;
    const size_t start = stretch->consumed;
    byte_array copy = {0};
    if (stopped_at_stray_comma(parser) && blank_stray_commas(slice_from(text, start), &copy)) {
        stretch->text = bytes_slice(&copy);
        stretch->offset += start;
        stretch->consumed = 0;
        parse_events(parser);
        stretch->text = text;
        stretch->offset -= start;
        stretch->consumed += start;
    }
    ARRAY_FREE(&copy);
    return stretch->consumed > start;
}

/* Tells the `]` after the events from those within a malformed one, by what follows it. */
static bool closes_events(struct slice text)
{
    const struct slice llvm_ending = SLICE("],\"beginningOfTime\"");
    size_t at = 1;
    for (size_t braces = 0; at < text.size; at++)
        if (!json_is_space(text.bytes[at]) && (text.bytes[at] != '}' || braces++ > 0))
            break;
    return at == text.size || slice_starts_with(text, llvm_ending);
}

/* Where an event may start, or the array end, after a malformed event. */
static size_t find_boundary(struct slice text, size_t at)
{
    for (bool after_end = false; at < text.size; at++) {
        const char byte = text.bytes[at];
        if (after_end && (byte == '{' || (byte == ']' && closes_events(slice_from(text, at)))))
            break;
        after_end = byte == '}' || byte == '\n' || byte == ',' || (after_end && is_separator(byte));
    }
    return at;
}

static void parse_all(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const struct slice text = stretch->text;
    while (stretch->ending == STRETCH_OPEN) {
        while (stretch->consumed < text.size && is_separator(text.bytes[stretch->consumed]))
            stretch->consumed++;
        const size_t start = stretch->consumed;
        if (start == text.size)
            return;
        if (text.bytes[start] == ']' &&
            (!stretch->is_lost || closes_events(slice_from(text, start)))) {
            stretch->ending = STRETCH_CLOSED;
            return;
        }
        const bool sound = text.bytes[start] == '{' && parse_events(parser);
        if (stretch->consumed > start && (!sound || parser->depth == IN_LIST))
            continue;
        if (sound || stretch->ending != STRETCH_OPEN)
            break;
        if (!stretch->is_lost && text.bytes[start] == '{' && parse_without_stray_commas(parser))
            continue;
        if (!stretch->is_lost)
            facts_note(&stretch->batch.facts, FLAW_MALFORMED, stretch->offset + start);
        stretch->is_lost = true;
        stretch->consumed = find_boundary(text, start + 1);
    }
    while (stretch->consumed < text.size && is_separator(text.bytes[stretch->consumed]))
        stretch->consumed++;
    if (stretch->ending == STRETCH_OPEN && text.size - stretch->consumed > CHROME_MAX_EVENT)
        stretch->ending = STRETCH_TOO_LARGE;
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
