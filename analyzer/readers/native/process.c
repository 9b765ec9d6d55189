#include "analyzer/readers/native/process.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/model/moment.h"
#include "analyzer/readers/native/snapshots.h"

#include <stdio.h>

static const char *ending_word(enum ending ending)
{
    switch (ending) {
    case ENDING_STOPPED:
        return "stopped";
    case ENDING_EXITED:
        return "exited";
    case ENDING_EXECUTED:
        return "executed";
    case ENDING_DIED:
        return "died";
    case ENDING_RUNNING:
        return "running";
    case ENDING_UNKNOWN:
        break;
    }
    return "unknown";
}

static const char *alloc_mode_word(enum alloc_mode mode)
{
    switch (mode) {
    case ALLOC_EXPLICIT:
        return "explicit";
    case ALLOC_OFF:
        return "off";
    case ALLOC_COUNTS:
        return "counts";
    case ALLOC_SAMPLED:
        return "sampled";
    case ALLOC_STACKS:
        return "stacks";
    }
    return NULL;
}

static int64_t peak_resident(const struct trace_process *process)
{
    int64_t peak = -1;
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        if (status->peak_resident > peak)
            peak = status->peak_resident;
        if (status->resident > peak)
            peak = status->resident;
    }
    return peak;
}

/* After a loss only samples tell what was live, and only within the windows. */
static bool covers_peak(const struct trace_process *process, const struct trace_status *first_seen)
{
    const struct trace_window *window = &process->windows[0];
    if (first_seen->time <= window->end && !window->follows_loss)
        return true;
    window = &process->windows[process->window_count - 1];
    return !window->follows_loss ||
           (process->alloc_mode == ALLOC_SAMPLED && first_seen > process->statuses &&
            first_seen[-1].time >= window->start);
}

void native_feed_resident(struct sink *sink, const struct trace_process *process, uint32_t upid,
                          uint32_t malloc_heap)
{
    const int64_t peak = peak_resident(process);
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        if ((status->peak_resident == peak || status->resident == peak) &&
            status->file_resident >= 0) {
            if (covers_peak(process, status))
                sink_resident(sink, upid,
                              &(struct sink_resident){peak, status->file_resident, malloc_heap});
            return;
        }
    }
}

void native_feed_unknown(struct sink *sink, const struct trace_process *process)
{
    const struct trace_window *windows = process->windows;
    if (windows[0].follows_loss && process->start_time >= 0)
        sink_unknown(sink, (struct time_range){process->start_time, windows[0].start},
                     UNKNOWN_ROTATED);
    for (size_t index = 1; index < process->window_count; index++)
        sink_unknown(sink, (struct time_range){windows[index - 1].end, windows[index].start},
                     UNKNOWN_BETWEEN_SNAPSHOTS);
}

void native_feed_process(struct sink *sink, uint32_t upid, const struct trace_process *process)
{
    const struct sink_process row = {
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .start_ts = process->start_time,
        .end_ts = process->last_time,
        .start_wall_time = process->start_wall_time,
        .exit_status = process->ending == ENDING_EXITED ? process->exit_code : -1,
        .signal = process->ending == ENDING_DIED ? process->exit_code : -1,
        .peak_resident = peak_resident(process),
        .name = process->program,
        .host = process->host,
        .boot_id = process->boot_id,
        .ending = ending_word(process->ending),
        .alloc_mode = alloc_mode_word(process->alloc_mode),
        .arguments = process->arguments,
        .argument_count = process->argument_count,
    };
    sink_process(sink, upid, &row);
    native_feed_snapshots(sink, process, upid);
    for (size_t index = 0; index < process->label_count; index++)
        sink_label(sink, upid, process->labels[index].key, process->labels[index].value);
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        const struct sink_heartbeat heartbeat = {
            .ts = status->time,
            .wall_time = status->wall_time,
            .resident = status->resident,
            .peak_resident = status->peak_resident,
            .cgroup_usage = status->cgroup_usage,
            .cgroup_limit = status->cgroup_limit,
            .file_resident = status->file_resident,
            .activity = status->activity,
        };
        sink_heartbeat(sink, upid, &heartbeat);
    }
}

char *native_describe_windows(const struct trace_process *process, const char *warning)
{
    int64_t kept = 0;
    for (size_t index = 0; index < process->window_count; index++)
        kept += process->windows[index].end - process->windows[index].start;
    const int64_t start = process->windows[0].start;
    struct trace_status clock = {.time = process->start_time,
                                 .wall_time = process->start_wall_time};
    for (size_t index = 0; index < process->status_count && process->statuses[index].time <= start;
         index++)
        clock = process->statuses[index];
    if (clock.time < 0 || clock.wall_time < 0)
        return memory_format("%s", warning);
    return memory_format(
        "%s; the figures are of %s, %s %s", warning, readable_duration(kept).text,
        process->window_count > 1 ? "within" : "from",
        moment_range_text(clock.wall_time + (start - clock.time), process->last_time - start).text);
}

struct recorded_process native_recorded(const struct trace_process *process)
{
    struct recorded_process recorded = {process->pid, process->start_wall_time, ""};
    if (process->program != NULL)
        snprintf(recorded.program, sizeof recorded.program, "%s", process->program);
    return recorded;
}
