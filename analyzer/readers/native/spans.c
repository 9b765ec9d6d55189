#include "analyzer/readers/native/spans.h"

uint32_t native_text_as_name(struct sink *sink, const struct record *record)
{
    return record->text_size > 0 ? sink_name(sink, record->text, record->text_size) : 0;
}

struct profile_cost native_cost(const struct record *record)
{
    struct profile_cost cost = profile_cost_unknown();
    for (unsigned column = 0; column <= PROFILE_RETAINED; column++)
        cost.of[column] = record_value(record, column, -1);
    return cost;
}

/* A span that is resumed or suspended outside a known run has lost its begin or its end. */
static unsigned span_flags(const struct trace_event *event)
{
    const bool is_inexact =
        (event->flags & TRACE_IN_GAP) != 0 || event->record.kind == RECORD_FIBER;
    return ((event->flags & TRACE_UNFINISHED) != 0 ? SPAN_UNFINISHED : 0U) |
           (is_inexact ? SPAN_INEXACT : 0U);
}

bool native_switch_fiber(struct native_thread *thread, struct fibers *fibers,
                         const struct trace_event *event)
{
    const struct record *record = &event->record;
    if (thread->fiber == NULL && record->value_count >= FIBER_VALUE_COUNT) {
        thread->fiber =
            fibers_enter(fibers, thread->track, event->time, (uint64_t)record->values[FIBER_ID],
                         (size_t)record->values[FIBER_KNOWN_SPANS]);
        return true;
    }
    const bool resumes = thread->fiber != NULL && thread->run_depth < fiber_depth(thread->fiber);
    thread->run_depth += resumes;
    return resumes;
}

static struct sink_track *begin_in_fiber(struct native_thread *thread, struct sink_span *span)
{
    /* A gap may have swallowed some resumptions, and with them the ends of those spans. */
    while ((span->flags & SPAN_INEXACT) != 0 && fiber_depth(thread->fiber) > thread->run_depth)
        fiber_end(thread->fiber, span->ts, SPAN_INEXACT);
    thread->run_depth++;
    return fiber_track(thread->fiber, &span->ts);
}

void native_feed_begin(struct native_thread *thread, struct sink *sink,
                       const struct trace_event *event, uint32_t name)
{
    const struct record *record = &event->record;
    struct sink_span span = {
        .ts = event->time,
        .name = name,
        .kind = (event->flags & TRACE_THREAD_SPAN) != 0 ? SPAN_THREAD : SPAN_PLAIN,
        .flags = span_flags(event),
    };
    struct sink_track *track =
        thread->fiber != NULL ? begin_in_fiber(thread, &span) : thread->track;
    if (record->kind == RECORD_DETAIL || (record->kind == RECORD_PASS && record->text_size > 0)) {
        span.detail = record->text_size > 0 ? record->text : "";
        span.detail_size = record->text_size;
    }
    if (record->kind == RECORD_PASS)
        sink_pass_begin(
            track, span,
            (struct sink_pass){record_value(record, PASS_SERIAL, 0),
                               (record_value(record, PASS_FLAGS, 0) & PASS_ACCUMULATES) != 0});
    else if (record->kind == RECORD_TASK)
        sink_task_begin(track, span,
                        (struct sink_task){record_value(record, TASK_SERIAL, 0),
                                           record_value(record, TASK_PASS, 0),
                                           native_text_as_name(sink, record)});
    else
        sink_begin(track, &span);
}

static void end_in_fiber(struct native_thread *thread, const struct trace_event *event)
{
    if (thread->run_depth == 0) {
        fiber_leave(thread->fiber, event->time);
        thread->fiber = NULL;
        return;
    }
    thread->run_depth--;
    if (event->record.kind != RECORD_FIBER)
        fiber_end(thread->fiber, event->time, span_flags(event));
}

void native_feed_end(struct native_thread *thread, const struct trace_event *event)
{
    if (event->record.kind == RECORD_COST) {
        const struct profile_cost cost = native_cost(&event->record);
        sink_cost(thread->track, &cost);
    }
    if (thread->fiber != NULL)
        end_in_fiber(thread, event);
    else
        sink_end(thread->track, event->time, span_flags(event));
}
