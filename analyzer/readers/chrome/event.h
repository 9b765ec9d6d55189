/* One event of a Chrome trace as a flat record, which can be copied and written to disk. */
#ifndef ANALYZER_READERS_CHROME_EVENT_H
#define ANALYZER_READERS_CHROME_EVENT_H

#include "analyzer/base/array.h"
#include "analyzer/base/text/bytes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    CHROME_MAX_EVENT = 256 << 20, /* of its text */
    CHROME_MAX_VALUES = 16 << 20, /* that are kept of its arguments, and of any other value */
    CHROME_MAX_NESTING = 200,
};

struct slice {
    const char *bytes;
    size_t size;
};

#define SLICE(literal) ((struct slice){literal, sizeof(literal) - 1})

ALWAYS_INLINE bool slice_equals(struct slice left, struct slice right)
{
    return left.size == right.size && same_bytes(left.bytes, right.bytes, right.size);
}

static inline bool slice_starts_with(struct slice text, struct slice prefix)
{
    return text.size >= prefix.size && memcmp(text.bytes, prefix.bytes, prefix.size) == 0;
}

static inline struct slice slice_from(struct slice text, size_t start)
{
    return (struct slice){text.bytes + start, text.size - start};
}

static inline bool slice_contains(struct slice text, struct slice part)
{
    return memmem(text.bytes, text.size, part.bytes, part.size) != NULL;
}

/* Empty if the text lacks the part. */
static inline struct slice slice_after(struct slice text, struct slice part)
{
    const char *found = memmem(text.bytes, text.size, part.bytes, part.size);
    return slice_from(text, found != NULL ? (size_t)(found - text.bytes) + part.size : text.size);
}

typedef ARRAY(char) byte_array;

static inline void bytes_append(byte_array *array, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    ARRAY_RESERVE(array, array->count + size);
    memcpy(array->items + array->count, bytes, size);
    array->count += size;
}

static inline struct slice bytes_slice(const byte_array *array)
{
    return (struct slice){array->items, array->count};
}

enum event_kind {
    EVENT_SPAN,
    EVENT_BEGIN,
    EVENT_END,
    EVENT_INSTANT,
    EVENT_WIDE_INSTANT, /* of a process, of the whole trace or of an async operation */
    EVENT_COUNTER,
    EVENT_FLOW,  /* its `dur` is INT64_MAX, which sorts it before the spans of its time */
    EVENT_TOTAL, /* clang's own sum for a name */
    EVENT_SAMPLE,
    EVENT_PROCESS_NAME,
    EVENT_THREAD_NAME,
};

enum event_flag {
    EVENT_HAS_DETAIL = 1 << 0,
    EVENT_ASYNC = 1 << 1,
    EVENT_INCLUDE = 1 << 2,    /* clang 19's `Source` */
    EVENT_PAIRED = 1 << 3,     /* made of a begin and an end; TEXT_PAIR is a struct event_pair */
    EVENT_UNFINISHED = 1 << 4, /* it lasts until INT64_MAX */
    EVENT_FLOW_IN = 1 << 5,
    EVENT_FLOW_OUT = 1 << 6,
    EVENT_BINDS_NEXT = 1 << 7, /* a flow that ends in the thread's next span */
};

enum event_text {
    TEXT_PID,
    TEXT_TID,
    TEXT_NAME,
    TEXT_CATEGORY,
    TEXT_ID, /* all that tells one async operation, flow or counter from another */
    TEXT_DETAIL,
    TEXT_ARGUMENTS,
    TEXT_PAIR,
    TEXT_COUNT,
};

struct event_pair {
    uint64_t end_offset;
    uint64_t nest; /* equal in pairs that were open together under one id */
};

#define EVENT_OFFSET_MASK ((UINT64_C(1) << 48) - 1)

struct event {
    int64_t ts;
    int64_t dur;
    uint64_t offset : 48; /* in the file */
    uint64_t kind : 8;
    uint64_t flags : 8;
    uint32_t ends[TEXT_COUNT];
    char texts[];
};

static inline size_t event_size(const struct event *event)
{
    return (sizeof *event + event->ends[TEXT_COUNT - 1] + 7) & ~(size_t)7;
}

static inline struct slice event_text(const struct event *event, enum event_text which)
{
    const uint32_t start = which > 0 ? event->ends[which - 1] : 0;
    return (struct slice){event->texts + start, event->ends[which] - start};
}

/* Compares the pid and the tid. */
static inline int event_compare_threads(const struct event *left, const struct event *right)
{
    for (size_t which = TEXT_PID; which <= TEXT_TID; which++)
        if (left->ends[which] != right->ends[which])
            return left->ends[which] < right->ends[which] ? -1 : 1;
    const size_t size = left->ends[TEXT_TID];
    return same_bytes(left->texts, right->texts, size) ? 0
                                                       : memcmp(left->texts, right->texts, size);
}

/* Appends a record of `head`, whose `ends` are not read, and the texts. */
void event_append(byte_array *records, const struct event *head,
                  const struct slice texts[TEXT_COUNT]);

enum argument_type {
    ARGUMENT_NULL,
    ARGUMENT_BOOLEAN, /* "0" or "1" */
    ARGUMENT_NUMBER,
    ARGUMENT_STRING,
};

/* Nested values have keys such as "a.b[0]". */
struct argument {
    enum argument_type type;
    struct slice key;
    struct slice value;
};

void argument_append(byte_array *arguments, const struct argument *argument);

/* Takes the first argument off the list. False if it is empty. */
bool argument_next(struct slice *arguments, struct argument *argument);

/* Decimal microseconds as the nearest nanosecond. False if it is no number or is out of range. */
bool nanoseconds_of(struct slice microseconds, int64_t *nanoseconds);

#endif
