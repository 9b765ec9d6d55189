#include "analyzer/readers/chrome/parse/fields.h"

static inline struct slice value_or(const struct fields *fields, enum field field,
                                    struct slice fallback)
{
    return fields_have(fields, field) ? fields->values[field] : fallback;
}

static inline struct slice value_of(const struct fields *fields, enum field field)
{
    return value_or(fields, field, SLICE(""));
}

static bool find_argument(const struct fields *fields, struct slice key, struct slice *value)
{
    struct argument argument;
    for (struct slice rest = bytes_slice(&fields->arguments); argument_next(&rest, &argument);)
        if (slice_equals(argument.key, key)) {
            *value = argument.value;
            return true;
        }
    return false;
}

static bool set_kind(struct event *head, enum event_kind kind, unsigned flags)
{
    head->kind = (uint8_t)kind;
    head->flags = (uint8_t)flags;
    return true;
}

static bool classify(const struct fields *fields, struct event *head)
{
    switch (fields->values[FIELD_PHASE].bytes[0]) {
    case 'X':
        return set_kind(head, EVENT_SPAN, 0);
    case 'B':
        return set_kind(head, EVENT_BEGIN, 0);
    case 'E':
        return set_kind(head, EVENT_END, 0);
    case 'b':
    case 'S':
        return set_kind(head, EVENT_BEGIN, EVENT_ASYNC);
    case 'e':
    case 'F':
        return set_kind(head, EVENT_END, EVENT_ASYNC);
    case 'i':
    case 'I':
        if (!fields_have(fields, FIELD_INSTANT_SCOPE) ||
            slice_equals(fields->values[FIELD_INSTANT_SCOPE], SLICE("t")))
            return set_kind(head, EVENT_INSTANT, 0);
        return set_kind(head, EVENT_WIDE_INSTANT, 0);
    case 'R':
    case 'n':
    case 'T':
    case 'p':
        return set_kind(head, EVENT_WIDE_INSTANT, 0);
    case 'P':
        if (fields_have(fields, FIELD_STACK_FRAME))
            return set_kind(head, EVENT_SAMPLE, EVENT_HAS_DETAIL);
        return (slice_equals(value_of(fields, FIELD_NAME), SLICE("Profile")) ||
                slice_equals(value_of(fields, FIELD_NAME), SLICE("ProfileChunk"))) &&
               set_kind(head, EVENT_SAMPLE, 0);
    case 'C':
        return set_kind(head, EVENT_COUNTER, 0);
    case 's':
        return set_kind(head, EVENT_FLOW, EVENT_FLOW_OUT);
    case 't':
        return set_kind(head, EVENT_FLOW, EVENT_FLOW_IN | EVENT_FLOW_OUT);
    case 'f':
        return set_kind(head, EVENT_FLOW,
                        slice_equals(value_of(fields, FIELD_BINDING_POINT), SLICE("e"))
                            ? EVENT_FLOW_IN
                            : EVENT_FLOW_IN | EVENT_BINDS_NEXT);
    default:
        return false;
    }
}

static bool read_times(const struct fields *fields, struct event *head)
{
    int64_t end = 0;
    if (!nanoseconds_of(value_of(fields, FIELD_TS), &head->ts))
        return false;
    return head->kind != EVENT_SPAN ||
           (nanoseconds_of(value_of(fields, FIELD_DUR), &head->dur) && head->dur >= 0 &&
            !__builtin_add_overflow(head->ts, head->dur, &end));
}

static void add_id_part(struct fields *fields, struct slice part)
{
    const uint32_t size = (uint32_t)part.size;
    bytes_append(&fields->id, &size, sizeof size);
    bytes_append(&fields->id, part.bytes, part.size);
}

/* An id holds within its category and scope; a local one also within its process. */
static bool read_scoped_id(struct fields *fields, struct slice texts[TEXT_COUNT])
{
    fields->id.count = 0;
    add_id_part(fields, texts[TEXT_CATEGORY]);
    add_id_part(fields, value_of(fields, FIELD_SCOPE));
    add_id_part(fields, value_or(fields, FIELD_LOCAL_ID, value_of(fields, FIELD_ID)));
    if (fields_have(fields, FIELD_LOCAL_ID))
        add_id_part(fields, texts[TEXT_PID]);
    texts[TEXT_ID] = bytes_slice(&fields->id);
    return fields_have(fields, FIELD_ID) || fields_have(fields, FIELD_LOCAL_ID);
}

static bool read_id(struct fields *fields, struct event *head, struct slice texts[TEXT_COUNT])
{
    if ((head->flags & EVENT_ASYNC) != 0 && slice_equals(texts[TEXT_NAME], SLICE("Source")) &&
        slice_equals(texts[TEXT_CATEGORY], SLICE("Source")) &&
        slice_equals(value_of(fields, FIELD_ID), SLICE("0"))) {
        head->flags = EVENT_INCLUDE;
    } else if ((head->flags & EVENT_ASYNC) != 0 || head->kind == EVENT_FLOW) {
        return read_scoped_id(fields, texts);
    } else if (head->kind == EVENT_COUNTER) {
        texts[TEXT_ID] = value_or(fields, FIELD_LOCAL_ID, value_of(fields, FIELD_ID));
    } else if (fields_have(fields, FIELD_BIND_ID)) {
        texts[TEXT_ID] = fields->values[FIELD_BIND_ID];
        if (slice_equals(value_of(fields, FIELD_FLOW_IN), SLICE("1")))
            head->flags |= EVENT_FLOW_IN;
        if (slice_equals(value_of(fields, FIELD_FLOW_OUT), SLICE("1")))
            head->flags |= EVENT_FLOW_OUT;
    }
    return true;
}

/* Names sort before every event, so that they are known when a thread first appears. */
static void record_metadata(const struct fields *fields, struct slice texts[TEXT_COUNT],
                            struct batch *batch)
{
    const bool of_process = slice_equals(texts[TEXT_NAME], SLICE("process_name"));
    if ((!of_process && !slice_equals(texts[TEXT_NAME], SLICE("thread_name"))) ||
        !find_argument(fields, SLICE("name"), &texts[TEXT_NAME]))
        return;
    struct event head = {.ts = INT64_MIN, .offset = fields->offset & EVENT_OFFSET_MASK};
    set_kind(&head, of_process ? EVENT_PROCESS_NAME : EVENT_THREAD_NAME, 0);
    event_append(&batch->whole, &head, texts);
}

static bool is_llvm_total(const struct fields *fields, const struct event *head)
{
    struct slice average;
    return head->ts == 0 && slice_starts_with(value_of(fields, FIELD_NAME), SLICE("Total ")) &&
           find_argument(fields, SLICE("avg ms"), &average);
}

/* After the names, and before every event. Its count goes in the place of an id. */
static void record_total(const struct fields *fields, struct event *head,
                         struct slice texts[TEXT_COUNT], struct batch *batch)
{
    batch->facts.ends_are_in_order = true;
    head->ts = INT64_MIN + 1;
    set_kind(head, EVENT_TOTAL, 0);
    texts[TEXT_NAME] = slice_from(texts[TEXT_NAME], strlen("Total "));
    find_argument(fields, SLICE("count"), &texts[TEXT_ID]);
    event_append(&batch->whole, head, texts);
}

static bool find_detail(const struct fields *fields, struct slice *detail)
{
    *detail = value_of(fields, FIELD_DETAIL);
    return fields_have(fields, FIELD_DETAIL) ||
           (fields->arguments.count > 0 && (find_argument(fields, SLICE("path"), detail) ||
                                            find_argument(fields, SLICE("fileName"), detail)));
}

static void record_timed(const struct fields *fields, struct event *head,
                         struct slice texts[TEXT_COUNT], struct batch *batch)
{
    if (find_detail(fields, &texts[TEXT_DETAIL]))
        head->flags |= EVENT_HAS_DETAIL;
    texts[TEXT_ARGUMENTS] = bytes_slice(&fields->arguments);
    const bool is_half = head->kind == EVENT_BEGIN || head->kind == EVENT_END;
    facts_extend_process(&batch->facts, texts[TEXT_PID],
                         (struct lifetime){head->ts, head->ts + head->dur});
    if (head->kind == EVENT_FLOW)
        head->dur = INT64_MAX;
    event_append(is_half ? &batch->halves : &batch->whole, head, texts);
    batch->facts.events += head->kind != EVENT_END;
}

/* A profile's id holds within its process. The detail is the id of a stack frame. */
static void record_sampled(struct fields *fields, const struct event *head,
                           struct slice texts[TEXT_COUNT], struct batch *batch)
{
    fields->id.count = 0;
    add_id_part(fields, texts[TEXT_PID]);
    add_id_part(fields, value_or(fields, FIELD_LOCAL_ID, value_of(fields, FIELD_ID)));
    texts[TEXT_ID] = bytes_slice(&fields->id);
    texts[TEXT_DETAIL] = value_of(fields, FIELD_STACK_FRAME);
    texts[TEXT_ARGUMENTS] = bytes_slice(&fields->arguments);
    event_append(&batch->sampled, head, texts);
}

void fields_record(struct fields *fields, struct batch *batch)
{
    const struct slice pid = value_or(fields, FIELD_PID, SLICE("0"));
    /* With every one named, the compiler does not clear the array first. */
    struct slice texts[TEXT_COUNT] = {
        [TEXT_PID] = pid,
        [TEXT_TID] = value_or(fields, FIELD_TID, pid),
        [TEXT_NAME] = value_of(fields, FIELD_NAME),
        [TEXT_CATEGORY] = value_of(fields, FIELD_CATEGORY),
        [TEXT_ID] = SLICE(""),
        [TEXT_DETAIL] = SLICE(""),
        [TEXT_ARGUMENTS] = SLICE(""),
        [TEXT_PAIR] = SLICE(""),
    };
    struct event head = {.offset = fields->offset & EVENT_OFFSET_MASK};
    const struct slice phase = value_of(fields, FIELD_PHASE);
    if (phase.size > 0 && phase.bytes[0] == 'M')
        record_metadata(fields, texts, batch);
    else if (phase.size > 0 && !classify(fields, &head))
        facts_note(&batch->facts, FLAW_UNKNOWN_PHASE, fields->offset);
    else if (phase.size == 0 || !read_times(fields, &head) || !read_id(fields, &head, texts))
        facts_note(&batch->facts, FLAW_INVALID, fields->offset);
    else if (head.kind == EVENT_SAMPLE)
        record_sampled(fields, &head, texts, batch);
    else if (is_llvm_total(fields, &head))
        record_total(fields, &head, texts, batch);
    else
        record_timed(fields, &head, texts, batch);
}
