#include "analyzer/readers/native/waits.h"

void native_feed_wait(const struct native_code *code, struct sink_track *track,
                      const struct trace_event *event)
{
    const struct record *record = &event->record;
    const int64_t so_far = record_value(record, WAIT_DURATION, -1);
    if (so_far < 0 || so_far > event->time)
        return;
    const struct trace_process *process = code->process;
    const struct trace_window *window = &process->windows[event->window];
    int64_t start = event->time - so_far;
    /* The snapshot before has given the part until its end. */
    if (event->window > 0 && start < window[-1].end)
        start = window[-1].end;
    const bool is_open = (record_value(record, WAIT_FLAGS, 0) & WAIT_UNFINISHED) != 0;
    const int64_t end = is_open && window->end > event->time ? window->end : event->time;
    const int64_t holder = record_value(record, WAIT_HOLDER, 0);
    const uint32_t call =
        record->text_size > 0 ? sink_name(code->sink, record->text, record->text_size) : 0;
    struct sink_weight weight = {
        .stack = native_code_stack(code, (uint64_t)record_value(record, WAIT_STACK, 0)),
        .state = SINK_WAITING,
        .dur = end > start ? end - start : 0,
    };
    sink_next_wait_is_for(track, holder > 0 && holder <= INT32_MAX ? (int32_t)holder : 0);
    if (is_open && event->window + 1U == process->window_count)
        sink_unfinished_wait(track, start, &weight, call);
    else if (is_open)
        sink_wait_so_far(track, start, &weight, call);
    else
        sink_sample(track, start, &weight, call);
}

void native_feed_core_times(const struct trace_process *process, struct sink_track *track,
                            const struct trace_event *end)
{
    const struct sink_core_times times = {record_value(&end->record, CORE_CPU, -1),
                                          record_value(&end->record, CORE_RUNNABLE, -1)};
    /* A window's first reading may come after its first events. */
    if ((end->flags & TRACE_UNFINISHED) != 0 || process->windows[0].follows_loss ||
        process->window_count > 1)
        sink_thread_times_at_least(track, times);
    else
        sink_thread_times(track, times);
}
