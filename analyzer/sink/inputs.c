/* The beginning and the end of the sink, and of each input. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"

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

void sink_keep_only_paths(struct sink *sink)
{
    sink->keeps_only_paths = true;
    rollup_keep_slowest_details(sink->rollup);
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
    work_fill_rollups(sink->store, false);
    code_finish(&sink->code);
    lineage_finish(&sink->lineage, sink->store);
    intern_free(&sink->arg_sets.recent);
    ARRAY_FREE(&sink->processes);
    ARRAY_FREE(&sink->build_roles);
    free(sink);
}

void sink_input_begin(struct sink *sink, const struct sink_input *input)
{
    sink->input = (struct current_input){
        .id = ++sink->last_input_id,
        .first_upid = (uint32_t)sink->processes.count + 1,
        .first_utid = sink->last_utid + 1,
        .first_track_id = sink->last_track_id + 1,
        .first_span_id = sink->last_span_id + 1,
        .is_recorded_too = input->is_recorded_too,
        .period = SINK_NO_PERIOD,
        .window = {INT64_MIN, INT64_MAX},
        .heaps = {.store = sink->store},
    };
    STORE_INSERT(sink->store, "_input", cell_id(sink->input.id), cell_integer(FIRST_RUN),
                 cell_text(input->path), cell_text(input->format), cell_text(input->clock),
                 cell_known(input->bytes));
}

struct suspended_input {
    struct current_input input; /* its tracks point to where it was, and will be again */
    struct input_stacks stacks;
};

struct suspended_input *sink_input_suspend(struct sink *sink)
{
    struct suspended_input *suspended = memory_zeroed(1, sizeof *suspended);
    suspended->input = sink->input;
    code_swap_stacks(&sink->code, &suspended->stacks);
    rollup_pause_input(sink->rollup, sink->input.has_allocations);
    sink->input = (struct current_input){0};
    return suspended;
}

void sink_input_resume(struct sink *sink, struct suspended_input *input)
{
    sink->input = input->input;
    code_swap_stacks(&sink->code, &input->stacks);
    ARRAY_FREE(&input->stacks.stacks);
    ARRAY_FREE(&input->stacks.kept_ids);
    free(input);
}

static void settle_process(struct sink *sink, uint32_t upid)
{
    static const char *const coverage_words[] = {
        [COVERAGE_WHOLE] = "whole",   [COVERAGE_SINCE_FORK] = "since_fork",
        [COVERAGE_WINDOW] = "window", [COVERAGE_PAUSED] = "paused",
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
    if (sink->input.coverage == COVERAGE_WHOLE)
        sink_report_count(sink, "unmatched_free", (uint64_t)totals->unmatched_frees,
                          "releases of an address that was not live",
                          "the block is older than the recording, or was freed twice");
}

/* Rows were written before it was known whether their zeros mean none or not recorded. */
static void settle_allocations(struct sink *sink)
{
    if (!sink->input.has_allocations) {
        STORE_RUN(sink->store,
                  "UPDATE _thread SET " ALLOCATION_COLUMNS
                  " = (NULL, NULL, NULL, NULL, NULL) WHERE utid >= ? AND upid BETWEEN ? AND ?",
                  cell_id(sink->input.first_utid), cell_id(sink->input.first_upid),
                  cell_id(sink->input.last_upid));
        return;
    }
    STORE_RUN(sink->store, "UPDATE _track SET has_allocations = 1 WHERE id >= ? AND input_id = ?",
              cell_id(sink->input.first_track_id), cell_id(sink->input.id));
    for (uint32_t upid = sink->input.first_upid; upid <= sink->input.last_upid; upid++)
        settle_process(sink, upid);
}

static void report_overflow(struct sink *sink, const char *kind, uint64_t spans, const char *but,
                            const char *view)
{
    if (spans == 0)
        return;
    char *message = memory_format("%s is at its limit, so %ju spans count there as (other)%s; "
                                  "totals by name are exact",
                                  view, (uintmax_t)spans, but);
    sink_diagnostic(sink, kind, spans, message);
    free(message);
}

static void report_filter(struct sink *sink)
{
    if (sink->input.rows_left_out == 0)
        return;
    char *message =
        memory_format("the import's filter left out %ju spans, marks, levels and samples; "
                      "the totals still count them",
                      (uintmax_t)sink->input.rows_left_out);
    sink_diagnostic(sink, "filtered", sink->input.rows_left_out, message);
    free(message);
}

void sink_input_end(struct sink *sink)
{
    while (!LIST_EMPTY(&sink->input.tracks))
        track_abandon(LIST_FIRST(&sink->input.tracks));
    settle_allocations(sink);
    work_settle(sink);
    map_free(&sink->input.level_tracks);
    ARRAY_FREE(&sink->input.unknown);
    heaps_finish(&sink->input.heaps, sink);
    samples_finish(sink);
    core_times_finish(sink);
    code_end_input(&sink->code);
    const struct rollup_overflow overflow =
        rollup_end_input(sink->rollup, sink->input.has_allocations);
    report_filter(sink);
    sink_report_count(sink, "argument_outside_span", sink->input.arguments_outside,
                      "arguments that were set with no span open", "they are left out");
    sink_report_count(sink, "too_many_keys", sink->input.arguments_refused,
                      "arguments of spans that had too many keys", "they are left out");
    report_overflow(sink, "too_many_paths", overflow.paths, "", "the call tree");
    report_overflow(sink, "too_many_details", overflow.details, ", but for each name's slowest",
                    "the ranking by detail");
    sink->input = (struct current_input){0};
}
