#include "format/read/events/lane_reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LOADED_BYTES ((size_t)2 << 30)

static bool fail(struct lane_context *context, const char *cause)
{
    context->failed = true;
    return error_set(&context->error, "%s: %s", context->catalog.trace_path, cause);
}

static bool has_roots(const struct lane_context *context)
{
    return (context->facts.process.flags & PROCESS_THREAD_SPANS) != 0;
}

static bool tell(struct lane_reader *lane, enum trace_event_type type, uint8_t flags, uint32_t name,
                 int64_t time)
{
    if (time > lane->time)
        lane->time = time;
    lane->event = (struct trace_event){
        .type = (uint8_t)type, .flags = flags, .name = name, .time = lane->time};
    return true;
}

static bool note_begin(struct lane_reader *lane, struct lane_context *context)
{
    return LIST_ADD(lane->open, (struct read_span){lane->event.time, lane->event.name}) ||
           fail(context, strerror(ENOMEM));
}

/* The main thread's root is named after the program. So is another thread that has kept the name
 * it inherited, with a word to tell the two apart. */
static uint32_t root_name(struct lane_context *context, const struct thread_facts *thread)
{
    enum {
        KERNEL_NAME_SIZE = 15
    };
    const struct trace_process *process = &context->facts.process;
    const char *program = process->program != NULL ? process->program : "";
    const char *name = texts_get(&context->texts, thread->name);
    if (thread->tid == process->pid && *program != '\0')
        return texts_number(&context->texts, program, strlen(program));
    if (*name != '\0' && strncmp(name, program, KERNEL_NAME_SIZE) != 0)
        return thread->name;
    char text[MAX_THREAD_NAME];
    snprintf(text, sizeof text, TRACE_UNNAMED_THREAD, program);
    return texts_number(&context->texts, text, strlen(text));
}

static struct thread_facts thread_of(const struct lane_context *context, uint32_t serial)
{
    const struct thread_facts *thread = thread_facts_find(&context->facts.threads, serial);
    return thread != NULL ? *thread
                          : (struct thread_facts){.tid = -1, .times = {-1, -1}, .window = -1};
}

static bool start_thread(struct lane_reader *lane, struct lane_context *context)
{
    struct lane_plan *plan = &lane->plan;
    const struct thread_facts thread = thread_of(context, plan->starts_thread);
    lane->thread_serial = plan->starts_thread;
    lane->thread_exited = false;
    memcpy(lane->core_times, thread.times, sizeof thread.times);
    plan->starts_thread = 0;
    plan->starts_root = has_roots(context);
    /* A thread that is met in the middle of its life began earlier. */
    const bool is_known = thread.start_time > 0 && thread.start_time < plan->time;
    lane->time = 0;
    tell(lane, TRACE_THREAD_START, thread.tid == context->facts.process.pid ? TRACE_MAIN_THREAD : 0,
         thread.name, is_known ? thread.start_time : plan->time);
    lane->event.tid = thread.tid;
    return true;
}

static bool close_step(struct lane_reader *lane, const struct lane_context *context)
{
    struct lane_plan *plan = &lane->plan;
    if (lane->open.count > plan->close_to) {
        lane->open.count--;
        return tell(lane, TRACE_END, plan->close_flags, 0, plan->close_time);
    }
    plan->close_to = UINT32_MAX;
    if (plan->ends_root) {
        plan->ends_root = false;
        return tell(lane, TRACE_END, TRACE_THREAD_SPAN | plan->life_flags, 0, plan->close_time);
    }
    if (plan->ends_thread) {
        const struct thread_facts thread = thread_of(context, lane->thread_serial);
        plan->ends_thread = false;
        lane->thread_serial = 0;
        core_times_raise(lane->core_times,
                         &(struct record){.values = thread.times, .value_count = CORE_SERIAL});
        core_times_confine(lane->core_times, &thread, &context->facts.process);
        tell(lane, TRACE_THREAD_END, plan->life_flags, 0, plan->close_time);
        if (lane->core_times[CORE_CPU] >= 0)
            lane->event.record = (struct record){.kind = RECORD_CORE_TIMES,
                                                 .values = lane->core_times,
                                                 .value_count = CORE_SERIAL,
                                                 .text = ""};
        return true;
    }
    return false;
}

static bool open_step(struct lane_reader *lane, struct lane_context *context)
{
    struct lane_plan *plan = &lane->plan;
    if (plan->starts_thread != 0)
        return start_thread(lane, context);
    if (plan->starts_root) {
        const struct thread_facts thread = thread_of(context, lane->thread_serial);
        plan->starts_root = false;
        return tell(lane, TRACE_BEGIN, TRACE_THREAD_SPAN, root_name(context, &thread), 0);
    }
    if (plan->tells_gap) {
        plan->tells_gap = false;
        lane->gap[GAP_DURATION] = plan->time > lane->time ? plan->time - lane->time : 0;
        tell(lane, TRACE_RECORD, 0, 0, 0);
        lane->event.record = (struct record){
            .kind = RECORD_GAP, .values = lane->gap, .value_count = GAP_VALUE_COUNT, .text = ""};
        return true;
    }
    if (lane->open.count >= plan->open_to)
        return false;
    if (plan->opens_from_state) {
        struct trace_event span;
        decoder_next_open_span(&lane->decoder, &span);
        const bool is_lost = strcmp(texts_get(&context->texts, span.name), LOST_SPAN_NAME) == 0;
        tell(lane, TRACE_BEGIN, is_lost ? TRACE_IN_GAP : TRACE_CARRIED, span.name, span.time);
        lane->event.record = span.record;
    } else {
        const char *name = lane->gap[GAP_EVENTS] == GAP_PAUSED ? PAUSED_SPAN_NAME : LOST_SPAN_NAME;
        tell(lane, TRACE_BEGIN, TRACE_IN_GAP, texts_number(&context->texts, name, strlen(name)),
             plan->time);
    }
    return note_begin(lane, context);
}

static bool kept_from_step(struct lane_reader *lane)
{
    if (!lane->plan.tells_kept_from)
        return false;
    lane->plan.tells_kept_from = false;
    tell(lane, TRACE_RECORD, TRACE_CARRIED, 0, lane->plan.time);
    lane->event.window = lane->window;
    lane->event.record = (struct record){
        .kind = RECORD_KEPT_FROM, .values = &lane->unkept_dur, .value_count = 1, .text = ""};
    return true;
}

static void plan_thread_change(struct lane_reader *lane, const struct lane_context *context,
                               uint32_t serial, uint8_t close_flags, int64_t time)
{
    lane->plan = (struct lane_plan){
        .active = true,
        .close_flags = close_flags,
        .ends_thread = lane->thread_serial != 0,
        .ends_root = lane->thread_serial != 0 && has_roots(context),
        .starts_thread = serial,
        .time = time,
    };
}

static void plan_gap(struct lane_reader *lane, int64_t events, uint32_t kept_depth, uint32_t depth,
                     int64_t time)
{
    lane->gap[GAP_EVENTS] = events;
    lane->gap[GAP_KEPT_DEPTH] = kept_depth;
    lane->gap[GAP_DEPTH] = depth;
    lane->plan = (struct lane_plan){.active = true,
                                    .close_to = kept_depth,
                                    .close_flags = TRACE_IN_GAP,
                                    .tells_gap = true,
                                    .open_to = depth,
                                    .time = time};
}

/* No event is missing outside the pause, so the spans end as it starts and begin as it ends. */
static void narrow_gap_to_pauses(struct lane_reader *lane, const struct lane_context *context)
{
    struct lane_plan *plan = &lane->plan;
    int64_t start = 0;
    int64_t end = 0;
    /* A gap that was never closed has the time of the event before it. */
    if (!process_facts_pauses(&context->facts, lane->time, plan->time, &start, &end) ||
        (start > plan->time && plan->time != lane->time))
        return;
    plan->close_time = start;
    plan->time = plan->time < start ? start : plan->time < end ? plan->time : end;
}

/* How many of the lane's open spans the chunk's state has too. It is left at the first other. */
static uint32_t skip_common_spans(struct lane_reader *lane)
{
    struct cursor *state = &lane->decoder.loaded.parts[PART_STATE];
    uint32_t common = 0;
    for (; common < lane->open.count && common < lane->decoder.depth; common++) {
        const struct cursor before = *state;
        struct trace_event span;
        decoder_next_open_span(&lane->decoder, &span);
        if (span.name != lane->open.items[common].name ||
            span.time != lane->open.items[common].time) {
            *state = before;
            break;
        }
    }
    return common;
}

/* Goes from what is known of the lane to what a chunk says, when something between is missing. */
static void plan_jump(struct lane_reader *lane, const struct lane_context *context)
{
    const struct decoder *decoder = &lane->decoder;
    const int64_t time = (int64_t)(decoder->first_tick * TICK_NS);
    if (decoder->thread_serial != 0 && decoder->thread_serial == lane->thread_serial)
        plan_gap(lane, -1, skip_common_spans(lane), decoder->depth, time);
    else
        plan_thread_change(lane, context, decoder->thread_serial, TRACE_IN_GAP, time);
    lane->plan.open_to = decoder->depth;
    lane->plan.opens_from_state = true;
}

/* At a lane's first chunk in a window that follows a loss. What was open at the end of the window
 * before ran at least until then, and what is missing is no fault of the thread's. */
static void plan_window(struct lane_reader *lane, const struct lane_context *context,
                        const struct chunk_place *chunk)
{
    const struct trace_window *windows = context->facts.process.windows;
    struct lane_plan *plan = &lane->plan;
    if (lane->thread_serial != 0 && !lane->thread_exited)
        plan->close_time = windows[lane->window].end;
    plan->tells_gap = false;
    lane->unkept_dur = plan->time - windows[chunk->window].start;
    plan->tells_kept_from =
        chunk->header.event_count == 0 && lane->decoder.thread_serial != 0 && lane->unkept_dur > 0;
}

static bool load_chunk(struct lane_reader *lane, struct lane_context *context)
{
    const struct chunk_place *chunk = lane->chunks.items[lane->next_chunk++];
    struct decoder *decoder = &lane->decoder;
    if (chunk->file != &context->catalog.recovered)
        context->catalog.totals.bytes_read +=
            CHUNK_FRAME_PREFIX + chunk->header.frame_size + chunk->header.payload_size;
    context->loaded_bytes -= decoder->loaded.bytes.capacity;
    const enum chunk_load result =
        catalog_load(&context->catalog, chunk, ~(1U << PART_THREADS | 1U << PART_FACTS),
                     &decoder->loaded, &context->error);
    context->loaded_bytes += decoder->loaded.bytes.capacity;
    context->failed = result == CHUNK_FAILED;
    if (context->loaded_bytes > MAX_LOADED_BYTES)
        return fail(context, "its threads' chunks need over 2 GiB of memory at once");
    if (result != CHUNK_LOADED || !decoder_start(decoder, &chunk->header, &context->texts)) {
        if (result == CHUNK_LOADED)
            catalog_note_invalid(&context->catalog, chunk);
        decoder->events_left = 0;
        return !context->failed;
    }

    if (!lane->is_continuous || chunk->header.ring_begin != lane->position ||
        decoder->thread_serial != lane->thread_serial || decoder->depth != lane->open.count) {
        plan_jump(lane, context);
        if (context->facts.process.windows[chunk->window].follows_loss &&
            (lane->next_chunk == 1 || chunk->window != lane->window))
            plan_window(lane, context, chunk);
    }
    lane->window = chunk->window;
    lane->is_continuous = true;
    lane->position = chunk->header.ring_end;
    return true;
}

enum verdict {
    PASS_ON,
    HANDLED,
    INVALID
};

static enum verdict follow_record(struct lane_reader *lane, const struct lane_context *context)
{
    const struct record *record = &lane->event.record;
    lane->event.window = lane->window;
    if (record->kind == RECORD_THREAD_START) {
        const int64_t serial = record_value(record, THREAD_SERIAL, 0);
        if (serial <= 0 || serial > UINT32_MAX)
            return INVALID;
        plan_thread_change(lane, context, (uint32_t)serial, TRACE_UNFINISHED, lane->event.time);
        return HANDLED;
    }
    if (lane->thread_serial == 0)
        return INVALID;
    if (record->kind == RECORD_GAP) {
        const int64_t kept_depth = record_value(record, GAP_KEPT_DEPTH, -1);
        const int64_t depth = record_value(record, GAP_DEPTH, -1);
        if (!gap_is_sound(kept_depth, depth))
            return INVALID;
        /* A thread's last gap is stamped when the next thread takes its lane. */
        plan_gap(lane, record->values[GAP_EVENTS], (uint32_t)kept_depth, (uint32_t)depth,
                 lane->thread_exited ? lane->time : lane->event.time);
        if (record->values[GAP_EVENTS] == GAP_PAUSED)
            narrow_gap_to_pauses(lane, context);
        return HANDLED;
    }
    if (record->kind == RECORD_KEPT_FROM)
        return HANDLED;
    if (record->kind == RECORD_CORE_TIMES) {
        core_times_raise(lane->core_times, record);
        return HANDLED;
    }
    /* So are its last counts. */
    if (lane->thread_exited && (record->kind == RECORD_SUM || record->kind == RECORD_PEAK))
        lane->event.time = lane->time;
    if (record->kind == RECORD_THREAD_EXIT) {
        lane->thread_exited = true;
        lane->time = lane->event.time > lane->time ? lane->event.time : lane->time;
    }
    return record->kind == RECORD_THREAD_EXIT || record->kind == RECORD_THREAD_NAME ? HANDLED
                                                                                    : PASS_ON;
}

static enum verdict follow_event(struct lane_reader *lane, struct lane_context *context)
{
    struct trace_event *event = &lane->event;
    if (!decoder_next(&lane->decoder, event))
        return INVALID;
    if (event->type == TRACE_RECORD) {
        const enum verdict verdict = follow_record(lane, context);
        if (verdict != PASS_ON)
            return verdict;
    }
    if (lane->thread_serial == 0 || (event->type == TRACE_END && lane->open.count == 0) ||
        (event->type == TRACE_BEGIN && lane->open.count == MAX_DEPTH))
        return INVALID;
    if (event->time < lane->time)
        event->time = lane->time;
    lane->time = event->time;
    if (event->type == TRACE_END)
        lane->open.count--;
    return event->type != TRACE_BEGIN || note_begin(lane, context) ? PASS_ON : HANDLED;
}

/* A thread that never exited lasts as long as its process, or the last window that has it. */
static void plan_finish(struct lane_reader *lane, const struct lane_context *context)
{
    const struct trace_process *process = &context->facts.process;
    plan_thread_change(lane, context, 0, TRACE_UNFINISHED, 0);
    lane->is_finished = true;
    if (!lane->thread_exited) {
        lane->plan.close_time = process->windows[lane->window].end;
        if (process->ending != ENDING_STOPPED && process->ending != ENDING_EXITED &&
            process->ending != ENDING_EXECUTED)
            lane->plan.life_flags = TRACE_UNFINISHED;
    }
}

bool lane_reader_next(struct lane_reader *lane, struct lane_context *context)
{
    if (lane->is_waiting) {
        lane->is_waiting = false;
        load_chunk(lane, context);
    }
    while (!context->failed) {
        if (context->texts.failed)
            return fail(context, strerror(ENOMEM));
        if (lane->plan.active) {
            if (close_step(lane, context) || open_step(lane, context) || kept_from_step(lane))
                return true;
            lane->plan.active = false;
        } else if (lane->decoder.events_left > 0) {
            const enum verdict verdict = follow_event(lane, context);
            if (verdict == PASS_ON)
                return true;
            if (verdict == INVALID) {
                catalog_note_invalid(&context->catalog, lane->chunks.items[lane->next_chunk - 1]);
                lane->decoder.events_left = 0;
                lane->is_continuous = false;
            }
        } else if (lane->next_chunk < lane->chunks.count) {
            const struct chunk_header *next = &lane->chunks.items[lane->next_chunk]->header;
            lane->event.time = (int64_t)(next->first_tick * TICK_NS);
            lane->is_waiting = true;
            return true;
        } else if (!lane->is_finished && !context->is_followed) {
            context->loaded_bytes -= lane->decoder.loaded.bytes.capacity;
            decoder_release(&lane->decoder);
            plan_finish(lane, context);
        } else {
            return false;
        }
    }
    return false;
}

void lane_reader_release(struct lane_reader *lane)
{
    decoder_release(&lane->decoder);
    free(lane->chunks.items);
    free(lane->open.items);
}
