/* What an input says of itself and its processes; track.c has threads, and span.c spans. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/base/scratch_tree.h"
#include "analyzer/base/text/shell.h"
#include "format/record.h"

#include <string.h>

uint32_t sink_name(struct sink *sink, const char *text, size_t size)
{
    return rollup_name(sink->rollup, text, size);
}

void sink_expect_allocations(struct sink *sink)
{
    sink->input.has_allocations = true;
}

void sink_limit_coverage(struct sink *sink, enum live_coverage coverage)
{
    if (coverage > sink->input.coverage)
        sink->input.coverage = coverage;
}

void sink_diagnostic(struct sink *sink, const char *kind, uint64_t count, const char *message)
{
    char *shown = scratch_tree_reword(message);
    STORE_INSERT(sink->store, "_diagnostic", cell_id(sink->input.id), cell_text(kind),
                 cell_integer(saturate(count)), cell_text(shown));
    free(shown);
}

void sink_report_count(struct sink *sink, const char *kind, uint64_t count, const char *what,
                       const char *advice)
{
    if (count == 0)
        return;
    char *message = memory_format("%s: %ju; %s", what, (uintmax_t)count, advice);
    sink_diagnostic(sink, kind, count, message);
    free(message);
}

static uint32_t add_process(struct sink *sink)
{
    ARRAY_PUSH(&sink->processes, (struct allocation_totals){0});
    return sink->input.last_upid = (uint32_t)sink->processes.count;
}

uint32_t sink_process_begin(struct sink *sink)
{
    sink_input_period(sink, sink->recorded);
    return add_process(sink);
}

void sink_process(struct sink *sink, uint32_t upid, const struct sink_process *process)
{
    char *cmdline = shell_join(process->arguments, process->argument_count);
    STORE_INSERT(sink->store, "_process", cell_id(upid), cell_id(sink->input.id),
                 cell_known(process->pid), cell_text(process->name), cell_text(cmdline),
                 cell_known(process->start_ts), cell_known(process->end_ts),
                 cell_known(process->start_wall_time), cell_known(process->parent_pid),
                 cell_text(process->host), cell_text(process->boot_id), cell_text(process->ending),
                 cell_known(process->exit_status), cell_known(process->signal),
                 cell_text(process->alloc_mode), cell_known(process->peak_resident));
    free(cmdline);
    for (size_t index = 0; index < process->argument_count; index++)
        STORE_INSERT(sink->store, "_argument", cell_id(upid), cell_integer((int64_t)index),
                     cell_text(process->arguments[index]));
    lineage_add(&sink->lineage, upid, process);
}

uint32_t sink_foreign_process(struct sink *sink, const struct sink_foreign_process *process)
{
    const uint32_t upid = add_process(sink);
    sink_input_period(sink, (struct sink_period){process->start_ts, process->end_ts});
    STORE_RUN(sink->store,
              "INSERT INTO _process(upid, input_id, pid, name, start_ts, end_ts, start_wall_time)"
              " VALUES (?, ?, ?, ?, ?, ?, ?)",
              cell_id(upid), cell_id(sink->input.id), cell_signed(process->pid),
              cell_text(process->name), cell_signed(process->start_ts),
              cell_signed(process->end_ts), cell_signed(process->start_wall_time));
    return upid;
}

void sink_cpu_source(struct sink *sink, uint32_t upid, const char *source, int64_t hz)
{
    STORE_RUN(sink->store, "UPDATE _process SET cpu_source = ?, cpu_hz = ? WHERE upid = ?",
              cell_text(source), cell_integer(hz), cell_id(upid));
}

void sink_process_target(struct sink *sink, uint32_t upid, const char *target)
{
    STORE_RUN(sink->store, "UPDATE _process SET target = ? WHERE upid = ?", cell_text(target),
              cell_id(upid));
}

void sink_critical_path(struct sink *sink, const chain_jobs *chain, bool is_inferred)
{
    commands_store_chain(sink->store, chain, is_inferred);
}

void sink_snapshot(struct sink *sink, uint32_t upid, const struct sink_snapshot *snapshot)
{
    STORE_INSERT(sink->store, "_snapshot", cell_id(upid), cell_integer(snapshot->number),
                 cell_text(snapshot->file), cell_integer(snapshot->is_input),
                 cell_integer(snapshot->is_early), cell_known(snapshot->ts),
                 cell_known(snapshot->wall_time), cell_text(snapshot->cause),
                 cell_text(snapshot->name), cell_known(snapshot->dur),
                 cell_known(snapshot->resident), cell_known(snapshot->threshold),
                 cell_known(snapshot->tid), cell_if(snapshot->is_request, snapshot->request_id));
}

void sink_skipped_triggers(struct sink *sink, uint32_t upid, const char *why, int64_t count,
                           const char *error)
{
    STORE_INSERT(sink->store, "_skipped_trigger", cell_id(upid), cell_text(why),
                 cell_integer(count), cell_text(error));
}

void sink_label(struct sink *sink, uint32_t upid, const char *key, const char *value)
{
    STORE_INSERT(sink->store, "_label", cell_id(upid), cell_text(key), cell_text(value));
}

void sink_heartbeat(struct sink *sink, uint32_t upid, const struct sink_heartbeat *heartbeat)
{
#define ACTIVITY(name) cell_known(heartbeat->activity[STATUS_##name - STATUS_USER])
    STORE_INSERT(sink->store, "_heartbeat", cell_id(upid), cell_known(heartbeat->ts),
                 cell_known(heartbeat->wall_time), cell_known(heartbeat->resident),
                 cell_known(heartbeat->peak_resident), cell_known(heartbeat->cgroup_usage),
                 cell_known(heartbeat->cgroup_limit), cell_known(heartbeat->file_resident),
                 ACTIVITY(USER), ACTIVITY(SYSTEM), ACTIVITY(MINOR_FAULTS), ACTIVITY(MAJOR_FAULTS),
                 ACTIVITY(VOLUNTARY_SWITCHES), ACTIVITY(INVOLUNTARY_SWITCHES), ACTIVITY(THREADS),
                 ACTIVITY(DESCRIPTORS), ACTIVITY(THROTTLED), ACTIVITY(THROTTLED_PERIODS));
#undef ACTIVITY
}
