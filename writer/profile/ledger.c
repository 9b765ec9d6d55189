#include "writer/profile/ledger.h"

#include "writer/core/names.h"
#include "writer/core/producer.h"
#include "writer/profile/stream.h"

#include <errno.h>
#include <string.h>

enum {
    RECENT_CALLS = 4096
};

/* A call that has ended, which a collection reported late may still have interrupted. */
struct ended_call {
    const struct thread_profile *thread;
    uint32_t row;
    int64_t gc_until;
    int64_t end;
};

static struct profile_tree tree;
static uint32_t resets;
static struct ended_call recent[RECENT_CALLS];
static uint64_t recent_count;
static int64_t gc_total = -1;
static int64_t gc_total_until;
static FILE *_Atomic stream; /* written to under the lock; read without it only as a hint */

static FILE *current_stream(void)
{
    return atomic_load_explicit(&stream, memory_order_relaxed);
}

void ledger_keep_detail(struct frame *frame, const struct record *record)
{
    const uint32_t start = frame == own_profile->frames ? 0 : frame[-1].detail_end;
    const uint32_t room = (uint32_t)sizeof own_profile->details - start;
    const uint32_t size = record->text_size < room ? record->text_size : room;
    frame->detail_end = start;
    if (size > 0 && current_stream() != NULL) {
        memcpy(own_profile->details + start, record->text, size);
        frame->detail_end += size;
    }
}

static uint32_t current_row(const struct frame *frame)
{
    return frame->task.resets == resets ? frame->task.row : PROFILE_NO_ROW;
}

/* The nearest pass of this thread or fiber. One from before a reset has no row, and is passed over.
 */
static uint32_t parent_row(const struct frame *frame)
{
    while (frame-- != &own_profile->frames[own_profile->first_frame]) {
        if (!frame->is_task)
            return frame->task.resets == resets ? frame->task.row : PROFILE_ROOT;
    }
    return PROFILE_ROOT;
}

void ledger_open(struct frame *frame, bool accumulates)
{
    frame->gc_until = frame->start.wall;
    profile_lock();
    if (!frame->is_task) {
        frame->task.row =
            profile_tree_enter(&tree, parent_row(frame), frame->task.pass_name, accumulates);
        frame->task.resets = resets;
    }
    own_profile->frame_count++;
    profile_unlock();
}

static void stream_frame(const struct frame *frame, int64_t end, const struct profile_cost *cost)
{
    const uint32_t detail = frame == own_profile->frames ? 0 : frame[-1].detail_end;
    stream_row(current_stream(),
               &(struct stream_row){
                   .kind = frame->is_task ? "task" : "pass",
                   .name = frame->is_task ? frame->task.purpose : frame->task.pass_name,
                   .detail = own_profile->details + detail,
                   .detail_size = frame->detail_end - detail,
                   .pass = frame->is_task ? frame->task.pass_name : 0,
                   .start = frame->start.wall,
                   .end = end,
                   .cost = cost,
               });
}

void ledger_close(struct frame *frame, int64_t end, struct profile_cost *cost)
{
    profile_lock();
    own_profile->frame_count--;
    const bool probe_has_gc = cost->of[PROFILE_GC] >= 0;
    if (!probe_has_gc && gc_total >= 0)
        cost->of[PROFILE_GC] = frame->gc_ns > 0 ? frame->gc_ns : 0;
    if (frame->is_task) {
        struct profile_cost beside = profile_cost_unknown();
        beside.of[PROFILE_TASK_TIME] = cost->of[PROFILE_TIME];
        beside.of[PROFILE_TASK_CPU] = cost->of[PROFILE_CPU];
        beside.of[PROFILE_TASK_ALLOC] = cost->of[PROFILE_ALLOC];
        profile_tree_add(&tree, current_row(frame), &beside);
    } else {
        profile_tree_add(&tree, current_row(frame), cost);
        if (!probe_has_gc)
            recent[recent_count++ % RECENT_CALLS] =
                (struct ended_call){own_profile, current_row(frame), frame->gc_until, end};
    }
    if (current_stream() != NULL)
        stream_frame(frame, end, cost);
    profile_unlock();
}

/* The part of a collection between `*until` and `end`. Moving `*until` on counts overlapping
 * collections once, as long as they come in the order of their starts. */
static int64_t take_overlap(const struct collection *collection, int64_t *until, int64_t end)
{
    const int64_t from = collection->start > *until ? collection->start : *until;
    const int64_t to = collection->end < end ? collection->end : end;
    if (from >= to)
        return 0;
    *until = to;
    return to - from;
}

static void add_time(int64_t *sum, int64_t time)
{
    *sum = (*sum > 0 ? *sum : 0) + time;
}

static void charge_ended_calls(const struct collection *collection)
{
    for (uint64_t age = 1; age <= recent_count && age <= RECENT_CALLS; age++) {
        struct ended_call *call = &recent[(recent_count - age) % RECENT_CALLS];
        if (call->end <= collection->start)
            break;
        struct profile_cost cost = profile_cost_unknown();
        if (collection->stops_all || call->thread == own_profile)
            cost.of[PROFILE_GC] = take_overlap(collection, &call->gc_until, call->end);
        profile_tree_add(&tree, call->row, &cost);
    }
}

void ledger_charge(const struct collection *collection)
{
    profile_lock();
    add_time(&gc_total, take_overlap(collection, &gc_total_until, INT64_MAX));
    for (struct thread_profile *thread = first_thread_profile(); thread != NULL;
         thread = thread->next) {
        const bool is_stopped = collection->stops_all || thread == own_profile;
        for (uint32_t i = 0; is_stopped && i < thread->frame_count; i++) {
            struct frame *frame = &thread->frames[i];
            add_time(&frame->gc_ns, take_overlap(collection, &frame->gc_until, INT64_MAX));
        }
    }
    charge_ended_calls(collection);
    if (current_stream() != NULL)
        stream_row(current_stream(), &(struct stream_row){.kind = "gc",
                                                          .name = collection->pool,
                                                          .detail = collection->cause,
                                                          .detail_size = strlen(collection->cause),
                                                          .start = collection->start,
                                                          .end = collection->end});
    profile_unlock();
}

/* The trace gets the process's total too, so that `report --columns` prints the same last row. */
void ledger_print(FILE *out, unsigned columns)
{
    const int saved_errno = errno;
    struct profile_printing printing = {
        .out = out, .columns = columns, .total = sample_process_cost(), .name_text = names_lookup};
    printing.first_top_heap = printing.total.of[PROFILE_ABS_TOP_HEAP] = sample_first_top_heap();

    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    profile_lock();
    if (printing.total.of[PROFILE_GC] < 0)
        printing.total.of[PROFILE_GC] = gc_total;
    profile_tree_print(&tree, &printing);
    profile_unlock();
    pthread_setcancelstate(cancel_state, NULL);

    const struct record record = {.kind = RECORD_PROCESS_COST,
                                  .values = printing.total.of,
                                  .value_count = PROFILE_RETAINED + 1};
    producer_emit(&(struct event){.tag = TAG_RECORD, .record = &record});
    errno = saved_errno;
}

void ledger_reset(void)
{
    profile_lock();
    profile_tree_release(&tree);
    resets++;
    recent_count = 0;
    sample_forget_first();
    profile_unlock();
}

void ledger_stream(FILE *out)
{
    const int saved_errno = errno;
    if (out != NULL)
        stream_header(out);
    profile_lock();
    atomic_store_explicit(&stream, out, memory_order_relaxed); /* the lock orders it */
    profile_unlock();
    errno = saved_errno;
}
