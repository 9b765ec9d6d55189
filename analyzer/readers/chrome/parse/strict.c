/* Each step takes a place in the text and returns the one after what it read, or NULL to refuse.
 * It starts only before `limit`, and so may look a block ahead without asking. */
#include "analyzer/readers/chrome/parse/strict.h"

#include "analyzer/base/text/bytes.h"
#include "analyzer/readers/chrome/parse/escapes.h"

enum {
    MARGIN = 2 * sizeof(byte_block) /* one to step over, and one to look at there */
};

struct reader {
    struct members *members;
    const char *limit;
    byte_array *decoded;
};

/* To a quote, a backslash or a control byte. */
ALWAYS_INLINE const char *skip_plain(const char *at, const char *limit)
{
    for (; at < limit; at += sizeof(byte_block)) {
        const byte_block bytes = block_at(at);
        const size_t size =
            first_marked((byte_block)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
        if (size < sizeof bytes)
            return at + size;
    }
    return NULL;
}

/* At least one. */
ALWAYS_INLINE const char *skip_digits(const char *at, const char *limit)
{
    for (const char *start = at; at < limit; at += sizeof(byte_block)) {
        const size_t size = first_marked((byte_block)(block_at(at) - '0' > 9));
        if (size < sizeof(byte_block))
            return at + size > start ? at + size : NULL;
    }
    return NULL;
}

/* To the next token. */
ALWAYS_INLINE const char *skip_space(const char *at, const char *limit)
{
    for (; at < limit; at++)
        if (__builtin_expect((uint8_t)*at > ' ', true) || !json_is_space(*at))
            return at;
    return NULL;
}

/* From a backslash or a control byte on, to the closing quote. */
static const char *skip_escaped(const char *at, const char *limit)
{
    while (at != NULL && *at == '\\')
        at = skip_plain(at + 2, limit);
    return at != NULL && *at == '"' ? at : NULL;
}

static const char *read_string(const struct reader *reader, const char *quote, struct slice *value)
{
    const char *start = quote + 1;
    const char *end = skip_plain(start, reader->limit);
    const bool is_plain = end != NULL && *end == '"';
    if (!is_plain && (end = skip_escaped(end, reader->limit)) == NULL)
        return NULL;
    *value = (struct slice){start, (size_t)(end - start)};
    if (is_plain)
        return end + 1;
    if (!escapes_decode(*value, reader->decoded))
        return NULL;
    *value = bytes_slice(reader->decoded);
    return end + 1;
}

ALWAYS_INLINE const char *skip_number(const char *at, const char *limit)
{
    at = skip_digits(*at == '-' ? at + 1 : at, limit);
    if (at != NULL && *at == '.')
        at = skip_digits(at + 1, limit);
    if (at != NULL && (*at == 'e' || *at == 'E'))
        at = skip_digits(at[1] == '-' || at[1] == '+' ? at + 2 : at + 1, limit);
    return at;
}

#define IS_AT(at, literal) (memcmp(at, literal, sizeof(literal) - 1) == 0)

static const char *read_scalar(const struct reader *reader, const char *at)
{
    enum argument_type type = ARGUMENT_BOOLEAN;
    struct slice value = SLICE("");
    const char *end = NULL;
    if (*at == '"') {
        type = ARGUMENT_STRING;
        end = read_string(reader, at, &value);
    } else if (IS_AT(at, "true")) {
        value = SLICE("1");
        end = at + strlen("true");
    } else if (IS_AT(at, "false")) {
        value = SLICE("0");
        end = at + strlen("false");
    } else if (IS_AT(at, "null")) {
        type = ARGUMENT_NULL;
        end = at + strlen("null");
    } else if ((end = skip_number(at, reader->limit)) != NULL) {
        type = ARGUMENT_NUMBER;
        value = (struct slice){at, (size_t)(end - at)};
    }
    if (end != NULL)
        members_take_value(reader->members, type, value);
    return end;
}

/* To the value. */
ALWAYS_INLINE const char *skip_colon(const char *at, const char *limit)
{
    at = at != NULL ? skip_space(at, limit) : NULL;
    return at != NULL && *at == ':' ? skip_space(at + 1, limit) : NULL;
}

static const char *read_key(const struct reader *reader, const char *at)
{
    struct slice key;
    if (*at != '"' || (at = read_string(reader, at, &key)) == NULL)
        return NULL;
    members_take_key(reader->members, key);
    return at;
}

static char closing_bracket(const struct members *members)
{
    return members->containers[members->depth].is_array ? ']' : '}';
}

/* The value of a member of the event, with all that is nested in it. */
static const char *read_value(const struct reader *reader, const char *at)
{
    struct members *members = reader->members;
    const char *limit = reader->limit;
    while (at != NULL) {
        const bool opens = *at == '{' || *at == '[';
        if (opens && (members->depth == CHROME_MAX_NESTING || !members_enter(members, *at == '[')))
            return NULL;
        at = opens ? at + 1 : read_scalar(reader, at);
        bool needs_comma = !opens;
        for (;; at++, needs_comma = true) {
            if (at == NULL || members->depth == IN_EVENT)
                return at;
            if ((at = skip_space(at, limit)) == NULL)
                return NULL;
            if (*at != closing_bracket(members))
                break;
            members_leave(members);
        }
        if (needs_comma)
            at = *at == ',' ? skip_space(at + 1, limit) : NULL;
        if (at != NULL && closing_bracket(members) == '}')
            at = skip_colon(read_key(reader, at), limit);
    }
    return NULL;
}

/* A key that means something is told where it lies, with no search for its end. */
ALWAYS_INLINE const char *read_own_key(const struct reader *reader, const char *at)
{
#define MATCH(literal, field)                        \
    if (IS_AT(at, "\"" literal "\"")) {              \
        members_begin_field(reader->members, field); \
        return at + strlen("\"" literal "\"");       \
    }
    EACH_EVENT_KEY(MATCH)
#undef MATCH
    return read_key(reader, at);
}

/* Most values are fields as they are written. */
ALWAYS_INLINE const char *read_own_value(const struct reader *reader, const char *at)
{
    struct fields *fields = &reader->members->fields;
    const enum field field = reader->members->member;
    if (field >= FIELD_COUNT)
        return read_value(reader, at);
    const bool is_string = *at == '"';
    const char *end =
        is_string ? skip_plain(at + 1, reader->limit) : skip_number(at, reader->limit);
    if (end == NULL || (is_string && *end != '"'))
        return read_value(reader, at);
    const char *start = is_string ? at + 1 : at;
    fields_set(fields, field, (struct slice){start, (size_t)(end - start)});
    return is_string ? end + 1 : end;
}

size_t strict_parse(struct members *members, struct slice text, byte_array *decoded)
{
    if (text.size <= MARGIN)
        return 0;
    const char *limit = text.bytes + text.size - MARGIN;
    const struct reader reader = {members, limit, decoded};
    const char *at = text.bytes;
    members_enter_event(members);
    do {
        if ((at = skip_space(at + 1, limit)) == NULL ||
            (at = skip_colon(read_own_key(&reader, at), limit)) == NULL ||
            (at = read_own_value(&reader, at)) == NULL || (at = skip_space(at, limit)) == NULL)
            return 0;
    } while (*at == ',');
    return *at == '}' ? (size_t)(at + 1 - text.bytes) : 0;
}
