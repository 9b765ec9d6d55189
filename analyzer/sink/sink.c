/* Inputs and processes; track.c has threads, and span.c spans. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/base/text/shell.h"

#include <string.h>

#define ALLOCATION_COLUMNS \
    "(alloc_bytes, alloc_count, free_count, outside_alloc_bytes, outside_alloc_count)"

enum {
    FIRST_RUN = 1
};

struct sink *sink_create(struct store *store, bool keep_spans)
{
    struct sink *sink = memory_zeroed(1, sizeof *sink);
    sink->store = store;
    sink->spans = keep_spans ? span_table_create(store) : NULL;
    sink->keeps_every_span = keep_spans;
    sink->recorded = SINK_NO_PERIOD;
    sink->rollup = rollup_create(store);
    code_begin(&sink->code, store);
    work_prepare(sink);
    return sink;
}

void sink_keep_stacks(struct sink *sink)
{
    sink->code.keeps_stacks = true;
}

void sink_keep_allocations(struct sink *sink)
{
    sink->keeps_allocations = true;
}

void sink_finish(struct sink *sink)
{
    if (sink->spans != NULL)
        span_table_finish(sink->spans);
    counters_finish(&sink->counters, sink->rollup, sink->store);
    rollup_finish(sink->rollup);
    work_fill_rollups(sink->store);
    code_finish(&sink->code);
    lineage_finish(&sink->lineage, sink->store);
    intern_free(&sink->arg_sets.recent);
    ARRAY_FREE(&sink->processes);
    free(sink);
}

uint32_t sink_name(struct sink *sink, const char *text, size_t size)
{
    return rollup_name(sink->rollup, text, size);
}

void sink_input_begin(struct sink *sink, const struct sink_input *input)
{
    sink->input = (struct current_input){
        .id = ++sink->last_input_id,
        .first_upid = (uint32_t)sink->processes.count + 1,
        .first_utid = sink->last_utid + 1,
        .first_track_id = sink->last_track_id + 1,
        .first_span_id = sink->last_span_id + 1,
        .period = SINK_NO_PERIOD,
        .window = {INT64_MIN, INT64_MAX},
        .heaps = {.store = sink->store},
    };
    STORE_INSERT(sink->store, "_input", cell_id(sink->input.id), cell_integer(FIRST_RUN),
                 cell_text(input->path), cell_text(input->format), cell_text(input->clock),
                 cell_known(input->bytes));
}

static void settle_process(struct sink *sink, uint32_t upid)
{
    static const char *const coverage_words[] = {
        [COVERAGE_WHOLE] = "whole",
        [COVERAGE_SINCE_FORK] = "since_fork",
        [COVERAGE_WINDOW] = "window",
        [COVERAGE_LOSSY] = "lossy",
    };
    const struct allocation_totals *totals = &sink->processes.items[upid - 1];
    STORE_RUN(sink->store,
              "UPDATE _process SET " ALLOCATION_COLUMNS " = (?, ?, ?, ?, ?),"
              " unmatched_free_count = ?, repeated_alloc_count = ?, live_coverage = ?"
              " WHERE upid = ?",
              ALLOCATION_CELLS(totals), cell_integer(totals->unmatched_frees),
              cell_integer(totals->repeated_addresses),
              cell_text(coverage_words[sink->input.coverage]), cell_id(upid));
    if (totals->unmatched_frees == 0 || sink->input.coverage != COVERAGE_WHOLE)
        return;
    char *message = memory_format("releases of an address that was not live: %jd; the block is "
                                  "older than the recording, or was freed twice",
                                  (intmax_t)totals->unmatched_frees);
    sink_diagnostic(sink, "unmatched_free", (uint64_t)totals->unmatched_frees, message);
    free(message);
}

/* Rows were written before it was known whether their zeros mean none or not recorded. */
static void settle_allocations(struct sink *sink)
{
    if (!sink->input.has_allocations) {
        STORE_RUN(sink->store,
                  "UPDATE _thread SET " ALLOCATION_COLUMNS
                  " = (NULL, NULL, NULL, NULL, NULL) WHERE utid >= ?",
                  cell_id(sink->input.first_utid));
        return;
    }
    STORE_RUN(sink->store, "UPDATE _track SET has_allocations = 1 WHERE id >= ?",
              cell_id(sink->input.first_track_id));
    for (uint32_t upid = sink->input.first_upid; upid <= sink->processes.count; upid++)
        settle_process(sink, upid);
}

static void report_overflow(struct sink *sink, const char *kind, uint64_t spans, const char *view)
{
    if (spans == 0)
        return;
    char *message = memory_format("%s is at its limit, so %ju spans count there as (other); "
                                  "totals by name are exact",
                                  view, (uintmax_t)spans);
    sink_diagnostic(sink, kind, spans, message);
    free(message);
}

void sink_input_end(struct sink *sink)
{
    while (!LIST_EMPTY(&sink->input.tracks))
        track_abandon(LIST_FIRST(&sink->input.tracks));
    settle_allocations(sink);
    work_settle(sink);
    map_free(&sink->input.level_tracks);
    heaps_finish(&sink->input.heaps, sink);
    samples_finish(sink);
    core_times_finish(sink);
    code_end_input(&sink->code);
    const struct rollup_overflow overflow =
        rollup_end_input(sink->rollup, sink->input.has_allocations);
    filter_report(sink);
    report_overflow(sink, "too_many_paths", overflow.paths, "the call tree");
    report_overflow(sink, "too_many_details", overflow.details, "the ranking by detail");
    sink->input = (struct current_input){0};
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
    STORE_INSERT(sink->store, "_diagnostic", cell_id(sink->input.id), cell_text(kind),
                 cell_integer(saturate(count)), cell_text(message));
}

uint32_t sink_process(struct sink *sink, const struct sink_process *process)
{
    ARRAY_PUSH(&sink->processes, (struct allocation_totals){0});
    const uint32_t upid = (uint32_t)sink->processes.count;
    sink_input_period(sink, sink->recorded);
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
    return upid;
}

uint32_t sink_foreign_process(struct sink *sink, const struct sink_foreign_process *process)
{
    ARRAY_PUSH(&sink->processes, (struct allocation_totals){0});
    const uint32_t upid = (uint32_t)sink->processes.count;
    sink_input_period(sink, (struct sink_period){process->start_ts, process->end_ts});
    STORE_RUN(sink->store,
              "INSERT INTO _process(upid, input_id, pid, name, start_ts, end_ts, start_wall_time)"
              " VALUES (?, ?, ?, ?, ?, ?, ?)",
              cell_id(upid), cell_id(sink->input.id), cell_signed(process->pid),
              cell_text(process->name), cell_signed(process->start_ts),
              cell_signed(process->end_ts), cell_signed(process->start_wall_time));
    return upid;
}

void sink_label(struct sink *sink, uint32_t upid, const char *key, const char *value)
{
    STORE_INSERT(sink->store, "_label", cell_id(upid), cell_text(key), cell_text(value));
}

void sink_heartbeat(struct sink *sink, uint32_t upid, const struct sink_heartbeat *heartbeat)
{
    STORE_INSERT(sink->store, "_heartbeat", cell_id(upid), cell_known(heartbeat->ts),
                 cell_known(heartbeat->wall_time), cell_known(heartbeat->resident),
                 cell_known(heartbeat->peak_resident), cell_known(heartbeat->cgroup_usage),
                 cell_known(heartbeat->cgroup_limit), cell_known(heartbeat->file_resident));
}
