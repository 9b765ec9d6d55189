#include "writer/profile/passes.h"

#include "writer/core/names.h"
#include "writer/core/producer.h"
#include "writer/profile/hooks.h"
#include "writer/profile/ledger.h"

#include <errno.h>

static _Atomic uint64_t last_serial; /* of passes and tasks alike */

static uint64_t next_serial(void)
{
    return atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1; /* only unique */
}

/* Unlike a span, a frame adds to the depth while nothing is recorded, so that unwinding finds it.
 */
static void open_span(passtrace_name name, const struct record *record)
{
    const uint32_t outer = producer_depth();
    producer_emit(&(struct event){.tag = TAG_BEGIN_RECORD, .name = name, .record = record});
    producer.inherited += producer_depth() == outer;
}

/* The next frame, not counted yet. Past the limit there is none, and only the span is kept. */
static struct frame *new_frame(void)
{
    /* Relaxed: only a hint. */
    if (!PASSTRACE_WANTS(WANTS_ALLOCATIONS))
        __atomic_fetch_or(&passtrace_recording, WANTS_ALLOCATIONS, __ATOMIC_RELAXED);
    if (producer.ring == NULL && PASSTRACE_RECORDING())
        producer_join(); /* now, so that waiting for a ring is not measured */
    struct thread_profile *profile = thread_profile();
    if (profile == NULL)
        return NULL;
    if (profile->frame_count == MAX_FRAMES) {
        profile->frames_beyond++;
        return NULL;
    }
    struct frame *frame = &profile->frames[profile->frame_count];
    *frame = (struct frame){.depth = producer_depth() + 1, .gc_ns = -1};
    return frame;
}

void pass_begin(passtrace_name name, unsigned flags, const char *detail)
{
    const int saved_errno = errno;
    const uint8_t hooks = hooks_before(name);
    const bool accumulates = (flags & PASSTRACE_ACCUMULATE) != 0;
    const int64_t values[PASS_VALUE_COUNT] = {
        [PASS_SERIAL] = (int64_t)next_serial(), [PASS_FLAGS] = accumulates ? PASS_ACCUMULATES : 0};
    struct record record = {.kind = RECORD_PASS, .values = values, .value_count = PASS_VALUE_COUNT};
    record_set_text(&record, detail);

    struct frame *frame = new_frame();
    if (frame != NULL) {
        frame->task = (passtrace_task){.pass = (uint64_t)values[PASS_SERIAL], .pass_name = name};
        frame->hooks = hooks;
        ledger_keep_detail(frame, &record);
        sample_start(&frame->start);
    } else {
        hooks_after(name, hooks);
    }
    open_span(name, &record);
    if (frame != NULL)
        ledger_open(frame, accumulates);
    errno = saved_errno;
}

static struct frame *top_frame(void)
{
    return own_profile != NULL && own_profile->frame_count > own_profile->first_frame
               ? &own_profile->frames[own_profile->frame_count - 1]
               : NULL;
}

passtrace_task task_create(const char *purpose)
{
    const int saved_errno = errno;
    passtrace_task task = {.row = PROFILE_NO_ROW};
    struct frame *frame = top_frame();
    if (frame != NULL) {
        task = frame->task;
        if (!frame->is_task && frame->told_of_tasks_in != current_generation()) {
            const int64_t pass = (int64_t)task.pass;
            const struct record record = {
                .kind = RECORD_HAS_TASKS, .values = &pass, .value_count = 1};
            producer_emit(&(struct event){.tag = TAG_RECORD, .record = &record});
            frame->told_of_tasks_in = current_generation();
        }
    }
    task.id = next_serial();
    task.purpose = names_intern(purpose);
    errno = saved_errno;
    return task;
}

void task_begin(passtrace_task task)
{
    const int saved_errno = errno;
    const int64_t values[TASK_VALUE_COUNT] = {
        [TASK_SERIAL] = (int64_t)task.id, [TASK_PASS] = (int64_t)task.pass};
    struct record record = {.kind = RECORD_TASK, .values = values, .value_count = TASK_VALUE_COUNT};
    record.text = names_lookup(NULL, task.pass_name, &record.text_size);

    struct frame *frame = new_frame();
    if (frame != NULL) {
        frame->task = task;
        frame->is_task = true;
        ledger_keep_detail(frame, &(struct record){0});
        sample_start(&frame->start);
    }
    open_span(task.purpose, &record);
    if (frame != NULL)
        ledger_open(frame, false);
    errno = saved_errno;
}

/* Its span is gone already if the program ended it with passtrace_end. */
static void close_frame(struct frame *frame)
{
    const int saved_errno = errno;
    struct sample end;
    sample_end(&end);
    end.cpu += frame->earlier.cpu;
    end.user += frame->earlier.user;
    end.reported += frame->earlier.reported;
    struct profile_cost cost = sample_cost(&frame->start, &end);
    if (producer_depth() >= frame->depth) {
        const struct record record = {
            .kind = RECORD_COST, .values = cost.of, .value_count = PROFILE_RETAINED + 1};
        producer_emit(&(struct event){.tag = TAG_END_RECORD, .record = &record});
    }
    ledger_close(frame, end.wall, &cost);
    hooks_after(frame->task.pass_name, frame->hooks);
    errno = saved_errno;
}

static void end_span(void)
{
    if (!producer_try_span(TAG_END, 0))
        producer_emit_plain(TAG_END, 0);
}

void unwind_to(unsigned depth)
{
    for (uint32_t open = producer_depth(); open > depth; open--) {
        struct frame *frame = top_frame();
        for (; frame != NULL && frame->depth > open; frame = top_frame())
            close_frame(frame);
        if (frame != NULL && frame->depth == open) {
            close_frame(frame);
            continue;
        }
        end_span();
        if (frame != NULL && own_profile->frames_beyond >= open - frame->depth)
            own_profile->frames_beyond = open - frame->depth - 1;
    }
}

static void end_innermost(bool is_task)
{
    struct thread_profile *profile = own_profile;
    if (profile == NULL || profile->frames_beyond > 0) {
        if (profile != NULL)
            profile->frames_beyond--;
        end_span();
        return;
    }
    uint32_t count = profile->frame_count;
    while (count > profile->first_frame && profile->frames[count - 1].is_task != is_task)
        count--;
    if (count == profile->first_frame) {
        count_loss(LOSS_UNMATCHED_END, 1);
        return;
    }
    unwind_to(profile->frames[count - 1].depth);
    while (profile->frame_count >= count)
        close_frame(top_frame());
}

void pass_end(void)
{
    end_innermost(false);
}

void task_end(void)
{
    end_innermost(true);
}
