#include "analyzer/sink/time/core_times.h"

#include "analyzer/sink/state.h"

void core_time_add(struct core_time *time, int64_t dur)
{
    if (dur < 0)
        return;
    time->has_parts = true;
    saturating_add(&time->parts, dur);
}

static void state(struct core_time *time, int64_t dur)
{
    if (dur < 0)
        return;
    time->is_stated = true;
    time->stated = dur;
}

/* -1 if it is not known. */
static int64_t value_of(const struct core_time *time)
{
    if (time->is_stated)
        return time->stated;
    return time->has_parts ? time->parts : -1;
}

struct core_times *core_times_of_process(struct sink *sink, uint32_t upid)
{
    struct current_input *input = &sink->input;
    while (input->process_times.count <= upid - input->first_upid)
        ARRAY_PUSH(&input->process_times, (struct core_times){0});
    return &input->process_times.items[upid - input->first_upid];
}

void sink_thread_times(struct sink_track *track, struct sink_core_times times)
{
    state(&track->times.cpu, times.cpu_dur);
    state(&track->times.runnable, times.runnable_dur);
}

void sink_thread_times_at_least(struct sink_track *track, struct sink_core_times times)
{
    if (times.cpu_dur < value_of(&track->times.cpu))
        times.cpu_dur = -1;
    sink_thread_times(track, times);
}

void sink_process_times(struct sink *sink, uint32_t upid, struct sink_core_times times)
{
    struct core_times *process = core_times_of_process(sink, upid);
    state(&process->cpu, times.cpu_dur);
    state(&process->runnable, times.runnable_dur);
}

static void write_row(struct sink *sink, const char *sql, uint32_t id,
                      const struct core_times *times)
{
    const int64_t cpu = value_of(&times->cpu);
    const int64_t runnable = value_of(&times->runnable);
    if (cpu >= 0 || runnable >= 0)
        store_run(sink->store, sql,
                  STORE_CELLS(cell_known(cpu), cell_known(runnable), cell_id(id)));
}

void core_times_end_thread(const struct sink_track *track)
{
    struct core_times *process = core_times_of_process(track->sink, track->thread.upid);
    core_time_add(&process->cpu, value_of(&track->times.cpu));
    core_time_add(&process->runnable, value_of(&track->times.runnable));
    write_row(track->sink, "UPDATE _thread SET cpu_dur = ?, runnable_dur = ? WHERE utid = ?",
              track->utid, &track->times);
}

void core_times_finish(struct sink *sink)
{
    struct current_input *input = &sink->input;
    for (uint32_t index = 0; index < input->process_times.count; index++)
        write_row(sink, "UPDATE _process SET cpu_dur = ?, runnable_dur = ? WHERE upid = ?",
                  input->first_upid + index, &input->process_times.items[index]);
    ARRAY_FREE(&input->process_times);
}
