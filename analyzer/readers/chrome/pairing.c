/* Joins each begin with its end, on a stack for each thread and each async id. */
#include "analyzer/readers/chrome/trace.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

#include <search.h>

enum {
    SEARCHED_BEGINS = 64 /* how far down an end looks for its name */
};

/* Exists while it has a begin. */
struct stack {
    struct trace *trace;
    const struct event *key; /* any event that belongs on it */
    uint64_t nest;
    ARRAY(struct event *) begins;
};

static struct event *copy_event(const struct event *event)
{
    return memcpy(memory_resize(NULL, 1, event_size(event)), event, event_size(event));
}

static int compare_stacks(const void *left_stack, const void *right_stack)
{
    const struct event *left = ((const struct stack *)left_stack)->key;
    const struct event *right = ((const struct stack *)right_stack)->key;
    const int sort = EVENT_ASYNC | EVENT_INCLUDE;
    if ((left->flags & sort) != (right->flags & sort))
        return (left->flags & sort) - (right->flags & sort);
    if ((left->flags & EVENT_ASYNC) == 0)
        return event_compare_threads(left, right);
    const struct slice left_id = event_text(left, TEXT_ID);
    const struct slice right_id = event_text(right, TEXT_ID);
    if (left_id.size != right_id.size)
        return left_id.size < right_id.size ? -1 : 1;
    return memcmp(left_id.bytes, right_id.bytes, left_id.size);
}

/* Where both have a key, the end's value holds. */
static void merge_arguments(byte_array *merged, struct slice of_begin, struct slice of_end)
{
    struct intern_table later_keys = {0};
    struct argument argument;
    for (struct slice rest = of_end; of_begin.size > 0 && argument_next(&rest, &argument);)
        intern(&later_keys, argument.key.bytes, argument.key.size);
    while (argument_next(&of_begin, &argument))
        if (intern_find(&later_keys, argument.key.bytes, argument.key.size) == 0)
            argument_append(merged, &argument);
    bytes_append(merged, of_end.bytes, of_end.size);
    intern_free(&later_keys);
}

/* Without an end, the span is unfinished. */
static void add_span(const struct stack *stack, const struct event *begin, const struct event *end)
{
    struct event head = *begin;
    struct slice texts[TEXT_COUNT];
    for (enum event_text which = 0; which < TEXT_COUNT; which++)
        texts[which] = event_text(begin, which);
    head.kind = EVENT_SPAN;
    head.dur = saturating_distance(begin->ts, end != NULL ? end->ts : INT64_MAX);
    if (end == NULL)
        head.flags |= EVENT_UNFINISHED;
    if (end != NULL && (end->flags & ~begin->flags & EVENT_HAS_DETAIL) != 0) {
        head.flags |= EVENT_HAS_DETAIL;
        texts[TEXT_DETAIL] = event_text(end, TEXT_DETAIL);
    }
    byte_array merged = {0};
    if (end != NULL && event_text(end, TEXT_ARGUMENTS).size > 0) {
        merge_arguments(&merged, texts[TEXT_ARGUMENTS], event_text(end, TEXT_ARGUMENTS));
        texts[TEXT_ARGUMENTS] = bytes_slice(&merged);
    }
    /* clang writes both halves of an include when it ends, as it does a whole span. */
    const bool is_include = (head.flags & EVENT_INCLUDE) != 0;
    const struct event_pair pair = {end != NULL ? end->offset : UINT64_MAX, stack->nest};
    if (!is_include) {
        head.flags |= EVENT_PAIRED;
        texts[TEXT_PAIR] = (struct slice){(const char *)&pair, sizeof pair};
    }
    sorter_add(is_include ? stack->trace->whole : stack->trace->pairs, &head, texts);
    ARRAY_FREE(&merged);
}

static void free_stack(void *item)
{
    struct stack *stack = item;
    for (size_t index = 0; index < stack->begins.count; index++) {
        add_span(stack, stack->begins.items[index], NULL);
        free(stack->begins.items[index]);
    }
    ARRAY_FREE(&stack->begins);
    free(stack);
}

/* Equal times leave open which begin an end belongs to. In a sorted file it is the inner; else the
 * file's order may show that it is the outer. */
static bool is_written_for(const struct event *end, const struct event *outer,
                           const struct event *inner)
{
    if (inner->offset > end->offset)
        return outer->ts == inner->ts && outer->offset < end->offset;
    return inner->ts == end->ts && outer->offset > inner->offset && outer->offset < end->offset;
}

/* SIZE_MAX if the end names no open span. */
static size_t index_of_begin(const struct stack *stack, const struct event *end)
{
    const struct slice name = event_text(end, TEXT_NAME);
    struct event *const *begins = stack->begins.items;
    size_t found = SIZE_MAX;
    for (size_t down = 0; down < stack->begins.count && down < SEARCHED_BEGINS; down++) {
        const size_t index = stack->begins.count - 1 - down;
        if (name.size > 0 && !slice_equals(name, event_text(begins[index], TEXT_NAME)))
            continue;
        if (found == SIZE_MAX)
            found = index;
        else if (is_written_for(end, begins[index], begins[found]))
            return index;
        if (begins[found]->ts != end->ts && begins[found]->offset < end->offset)
            break;
    }
    return found;
}

static void take_end(void **stacks, struct stack *stack, const struct event *end)
{
    size_t index = index_of_begin(stack, end);
    if (index == SIZE_MAX) {
        facts_note(&stack->trace->facts, FLAW_MISNAMED_END, end->offset);
        return;
    }
    struct event *begin = stack->begins.items[index];
    add_span(stack, begin, end);
    for (stack->begins.count--; index < stack->begins.count; index++)
        stack->begins.items[index] = stack->begins.items[index + 1];
    if (stack->begins.count > 0) {
        stack->key = stack->begins.items[0];
    } else {
        tdelete(stack, stacks, compare_stacks);
        free_stack(stack);
    }
    free(begin);
}

static void take_half(struct trace *trace, void **stacks, const struct event *event)
{
    const struct stack wanted = {.trace = trace, .key = event, .nest = event->offset};
    struct stack *const *found = (struct stack *const *)tfind(&wanted, stacks, compare_stacks);
    if (event->kind == EVENT_END && found == NULL) {
        facts_note(&trace->facts, FLAW_UNMATCHED_END, event->offset);
    } else if (event->kind == EVENT_END) {
        take_end(stacks, *found, event);
    } else if (found != NULL) {
        ARRAY_PUSH(&(*found)->begins, copy_event(event));
    } else {
        struct stack *stack = memory_resize(NULL, 1, sizeof *stack);
        *stack = wanted;
        ARRAY_PUSH(&stack->begins, copy_event(event));
        stack->key = stack->begins.items[0];
        tsearch(stack, stacks, compare_stacks);
    }
}

void trace_pair(struct trace *trace, const struct read_progress *progress)
{
    void *stacks = NULL;
    uint64_t count = 0;
    for (const struct event *event; (event = sorter_next(trace->halves)) != NULL;) {
        take_half(trace, &stacks, event);
        if (++count % TRACE_EVENTS_PER_REPORT == 0 && !progress->report(progress->context, 0))
            break;
    }
    tdestroy(stacks, free_stack);
}
