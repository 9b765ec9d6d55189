#include "analyzer/readers/chrome/parse/members.h"

#include <stdio.h>

static enum field field_named(struct slice key)
{
#define MATCH(literal, field)              \
    if (slice_equals(key, SLICE(literal))) \
        return field;
    EACH_EVENT_KEY(MATCH)
#undef MATCH
    return FIELD_OTHER;
}

void members_take_key(struct members *members, struct slice key)
{
    if (members->depth == IN_EVENT) {
        members_begin_field(members, field_named(key));
    } else if (members->member == FIELD_ARGS) {
        members->key.count = members->containers[members->depth].key_size;
        if (members->depth > IN_MEMBER)
            bytes_append(&members->key, ".", 1);
        bytes_append(&members->key, key.bytes, key.size);
    } else if (members->member == FIELD_ID2) {
        members->target = slice_equals(key, SLICE("local"))    ? FIELD_LOCAL_ID
                          : slice_equals(key, SLICE("global")) ? FIELD_ID
                                                               : FIELD_OTHER;
    }
}

static void append_index(struct members *members, struct container *array)
{
    char index[24];
    const int size = snprintf(index, sizeof index, "[%zu]", array->next_index++);
    members->key.count = array->key_size;
    bytes_append(&members->key, index, (size_t)size);
}

/* In an array, a value's key ends with its index. */
static inline void complete_key(struct members *members)
{
    struct container *container = &members->containers[members->depth];
    if (members->depth == IN_EVENT)
        members->key.count = 0;
    else if (container->is_array)
        append_index(members, container);
}

static void set_field(struct members *members, enum field field, struct slice value)
{
    /* A string with escapes is in a buffer that the reader uses again. */
    const struct slice *text = &members->text;
    if ((uintptr_t)value.bytes - (uintptr_t)text->bytes >= text->size && value.size > 0) {
        members->decoded[field].count = 0;
        bytes_append(&members->decoded[field], value.bytes, value.size);
        value = bytes_slice(&members->decoded[field]);
    }
    fields_set(&members->fields, field, value);
}

static void add_argument(struct members *members, enum argument_type type, struct slice value)
{
    complete_key(members);
    const struct argument argument = {type, bytes_slice(&members->key), value};
    if (members->fields.arguments.count + argument.key.size + value.size > CHROME_MAX_VALUES)
        members->lacks_arguments = true;
    else if (type == ARGUMENT_STRING && slice_equals(argument.key, SLICE("detail")))
        set_field(members, FIELD_DETAIL, value);
    else
        argument_append(&members->fields.arguments, &argument);
}

void members_take_value(struct members *members, enum argument_type type, struct slice value)
{
    if (members->target < FIELD_COUNT && type != ARGUMENT_NULL)
        set_field(members, members->target, value);
    else if (members->target == FIELD_ARGS && members->depth != IN_EVENT)
        add_argument(members, type, value);
}

bool members_enter(struct members *members, bool is_array)
{
    if (is_array && members->depth == IN_EVENT && members->member == FIELD_EVENTS)
        return false;
    if (members->member == FIELD_ARGS)
        complete_key(members);
    else
        members->target = FIELD_OTHER;
    members->containers[++members->depth] = (struct container){members->key.count, is_array, 0};
    return true;
}

static bool on_key(void *members, struct slice key)
{
    members_take_key(members, key);
    return true;
}

static bool on_enter(void *members, bool is_array)
{
    return members_enter(members, is_array);
}

static void on_leave(void *members)
{
    members_leave(members);
}

static void on_value(void *members, enum argument_type type, struct slice value)
{
    members_take_value(members, type, value);
}

const struct loose_handler members_handler = {on_key, on_enter, on_leave, on_value};

void members_free(struct members *members)
{
    for (size_t field = 0; field < FIELD_COUNT; field++)
        ARRAY_FREE(&members->decoded[field]);
    ARRAY_FREE(&members->key);
    ARRAY_FREE(&members->fields.arguments);
    ARRAY_FREE(&members->fields.id);
}
