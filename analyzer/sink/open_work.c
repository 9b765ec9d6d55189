/* Passes and tasks while they are open; work.c writes their rows. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"

static void begin(struct sink_track *track, struct sink_span span, struct work work)
{
    span.kind = work.is_task ? SPAN_TASK : SPAN_PASS;
    sink_begin(track, &span);
    struct open_span *open = ARRAY_LAST(&track->stack);
    span_keep(track, open);
    work.id = open->id;
    work.path = open->place.path;
    work.outer_pass = work.is_task ? NULL : open->pass;
    work.peak_before = heaps_usage(&track->sink->input.heaps, track->thread.upid).peak_bytes;
    work.cost = profile_cost_unknown();
    open->work = memory_checked(malloc(sizeof work));
    *open->work = work;
    if (!work.is_task)
        open->pass = open->work;
}

void sink_pass_begin(struct sink_track *track, struct sink_span span, struct sink_pass pass)
{
    begin(track, span, (struct work){.accumulates = pass.accumulates, .serial = pass.serial});
}

void sink_task_begin(struct sink_track *track, struct sink_span span, struct sink_task task)
{
    begin(track, span,
          (struct work){.is_task = true,
                        .serial = task.serial,
                        .pass_serial = task.pass_serial,
                        .pass_name = task.pass_name});
}

void sink_cost(struct sink_track *track, const struct profile_cost *cost)
{
    const struct open_span *open = innermost(track);
    if (open != NULL && open->work != NULL)
        open->work->cost = *cost;
}
