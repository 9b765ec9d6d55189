/* Gathers the fields of one event from its tokens, whichever reader finds those. */
#ifndef ANALYZER_READERS_CHROME_PARSE_MEMBERS_H
#define ANALYZER_READERS_CHROME_PARSE_MEMBERS_H

#include "analyzer/readers/chrome/parse/fields.h"
#include "analyzer/readers/chrome/parse/loose.h"

/* The most frequent first. */
#define EACH_EVENT_KEY(ROW)         \
    ROW("ph", FIELD_PHASE)          \
    ROW("ts", FIELD_TS)             \
    ROW("pid", FIELD_PID)           \
    ROW("tid", FIELD_TID)           \
    ROW("dur", FIELD_DUR)           \
    ROW("name", FIELD_NAME)         \
    ROW("args", FIELD_ARGS)         \
    ROW("cat", FIELD_CATEGORY)      \
    ROW("id", FIELD_ID)             \
    ROW("id2", FIELD_ID2)           \
    ROW("scope", FIELD_SCOPE)       \
    ROW("s", FIELD_INSTANT_SCOPE)   \
    ROW("bp", FIELD_BINDING_POINT)  \
    ROW("bind_id", FIELD_BIND_ID)   \
    ROW("flow_in", FIELD_FLOW_IN)   \
    ROW("flow_out", FIELD_FLOW_OUT) \
    ROW("sf", FIELD_STACK_FRAME)    \
    ROW("traceEvents", FIELD_EVENTS)

enum {
    IN_EVENT = 1, /* depths */
    IN_MEMBER = 2,
};

struct container {
    size_t key_size; /* of its own key in `key` */
    bool is_array;
    size_t next_index;
};

/* Starts zeroed but for `text`. */
struct members {
    struct slice text; /* values that lie in it need no copy */
    struct fields fields;
    bool has_any;
    bool lacks_arguments;
    size_t depth;
    enum field member; /* of the event */
    enum field target; /* of the next value */
    byte_array decoded[FIELD_COUNT];
    byte_array key;
    struct container containers[CHROME_MAX_NESTING + 1]; /* by depth */
};

/* Before the event's `{`, which is at that place in the file. */
static inline void members_reset(struct members *members, uint64_t offset)
{
    members->fields.offset = offset;
    members->fields.present = 0;
    members->fields.arguments.count = 0;
    members->has_any = members->lacks_arguments = false;
    members->depth = 0;
    members->member = FIELD_OTHER;
}

/* These two are short cuts for the event's own `{`, and for a key of its own that is told. */
static inline void members_enter_event(struct members *members)
{
    members->depth = IN_EVENT;
}

static inline void members_begin_field(struct members *members, enum field field)
{
    members->target = members->member = field;
    members->has_any = true;
}

void members_take_key(struct members *members, struct slice key);
void members_take_value(struct members *members, enum argument_type type, struct slice value);

/* The reader keeps to CHROME_MAX_NESTING. False at an array of `traceEvents`: this is no event. */
bool members_enter(struct members *members, bool is_array);

static inline void members_leave(struct members *members)
{
    members->depth--;
}

/* The same calls, for loose.h. Their context is a struct members. */
extern const struct loose_handler members_handler;

void members_free(struct members *members);

#endif
