#include "analyzer/readers/native/crash.h"

#include "analyzer/sink/stacks/crashes.h"

static int64_t stack_of(const struct trace_event *event)
{
    if (event->type != TRACE_RECORD)
        return event->type == TRACE_ALLOC ? event->stack : 0;
    switch (event->record.kind) {
    case RECORD_SAMPLE:
        return event->name == 0 ? record_value(&event->record, SAMPLE_STACK, 0) : 0;
    case RECORD_MAPPING:
        return record_value(&event->record, MAPPING_STACK, 0);
    case RECORD_WAIT:
        return record_value(&event->record, WAIT_STACK, 0);
    case RECORD_CPU:
        return record_value(&event->record, CPU_STACK, 0);
    default:
        return 0;
    }
}

void native_crash_watch(struct native_crash *crash, const struct native_code *code,
                        struct sink_track *track, const struct trace_event *event)
{
    if (event->type == TRACE_THREAD_START)
        ARRAY_PUSH(&crash->threads, (struct thread_before_crash){.tid = event->tid});
    struct thread_before_crash *thread = &crash->threads.items[event->thread];
    const uint32_t stack = native_code_stack(code, (uint64_t)stack_of(event));
    if (stack != 0)
        *thread = (struct thread_before_crash){thread->tid, event->time, stack};
    if (thread->tid == code->process->crash.tid) {
        if (event->type == TRACE_THREAD_START)
            crash->crashed_utid = sink_track_utid(track);
    } else if (event->type == TRACE_THREAD_END && (event->flags & TRACE_UNFINISHED) != 0) {
        sink_last_stack(track, thread->ts, thread->stack);
    }
}

/* It has recorded no event, or none that was kept. */
static uint32_t add_silent_thread(const struct native_code *code, uint32_t upid)
{
    const struct trace_process *process = code->process;
    const struct sink_thread thread = {.upid = upid,
                                       .tid = process->crash.tid,
                                       .start_ts = process->last_time,
                                       .is_main = process->crash.tid == process->pid};
    struct sink_track *track = sink_thread_begin(code->sink, &thread);
    const uint32_t utid = sink_track_utid(track);
    sink_thread_end(track, process->last_time, true);
    return utid;
}

void native_crash_end(struct native_crash *crash, const struct native_code *code, uint32_t upid)
{
    const struct trace_crash *traced = &code->process->crash;
    ARRAY_FREE(&crash->threads);
    if (traced->signal == 0)
        return;
    const struct sink_crash row = {
        .upid = upid,
        .utid = crash->crashed_utid != 0 ? crash->crashed_utid : add_silent_thread(code, upid),
        .signal = traced->signal,
        .code = traced->code,
        .has_address = traced->has_address,
        .address = traced->address,
        .sender_pid = traced->sender_pid,
        .stack = native_code_stack(code, traced->stack),
    };
    sink_crash(code->sink, &row);
}
