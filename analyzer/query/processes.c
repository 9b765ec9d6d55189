#include "analyzer/query/processes.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/ending.h"
#include "analyzer/query/rows.h"

#include <string.h>

static const char select_programs[] =
    "SELECT upid, previous_upid, parent_upid, pid, coalesce(name, '(unknown)'),"
    "  coalesce(cmdline, name, '(unknown)'), start_ts, end_ts, start_wall_time, ending,"
    "  coalesce(exit_status, signal), peak_resident, alloc_bytes, alloc_count,"
    "  outside_alloc_bytes, coalesce(threads, 0), coalesce(open_spans, 0), cpu_dur,"
    "  runnable_dur, wait_dur, target, end_ts - start_ts - known_dur, crash_signal FROM process"
    " LEFT JOIN (SELECT upid, CAST(total(wait_dur) AS INT) AS wait_dur FROM path_time"
    "   GROUP BY upid) USING (upid)"
    " LEFT JOIN (SELECT upid, count(*) AS threads FROM thread GROUP BY upid) USING (upid)"
    " LEFT JOIN (SELECT upid, count(*) AS open_spans FROM unfinished_span"
    "   WHERE kind != 'thread' GROUP BY upid) USING (upid)"
    /* A window gives one start to all that were running; a parent must still come first. */
    " WHERE ending IS NOT NULL ORDER BY boot_id, start_ts, pid, upid";

enum column {
    COLUMN_UPID,
    COLUMN_PREVIOUS_UPID,
    COLUMN_PARENT_UPID,
    COLUMN_PID,
    COLUMN_NAME,
    COLUMN_CMDLINE,
    COLUMN_START_TS,
    COLUMN_END_TS,
    COLUMN_START_WALL_TIME,
    COLUMN_ENDING,
    COLUMN_EXIT_CODE,
    COLUMN_PEAK_RESIDENT,
    COLUMN_ALLOC_BYTES,
    COLUMN_ALLOC_COUNT,
    COLUMN_OUTSIDE_ALLOC_BYTES,
    COLUMN_THREADS,
    COLUMN_OPEN_SPANS,
    COLUMN_CPU_DUR,
    COLUMN_RUNNABLE_DUR,
    COLUMN_WAIT_DUR,
    COLUMN_TARGET,
    COLUMN_UNKNOWN_DUR,
    COLUMN_CRASH_SIGNAL,
};

struct loader {
    process_list *processes;
    struct map positions_by_upid; /* index + 1 */
};

static struct process *find_or_start(struct loader *loader, sqlite3_stmt *row)
{
    struct map *positions = &loader->positions_by_upid;
    size_t position = map_get(positions, (uint64_t)row_number(row, COLUMN_PREVIOUS_UPID));
    if (!position) {
        const size_t parent = map_get(positions, (uint64_t)row_number(row, COLUMN_PARENT_UPID));
        const struct process process = {
            .pid = row_number(row, COLUMN_PID),
            .cmdline = row_text(row, COLUMN_CMDLINE),
            .parent = parent ? parent - 1 : NO_PARENT,
            .start_ts = row_number(row, COLUMN_START_TS),
            .start_wall_time = row_number(row, COLUMN_START_WALL_TIME),
            .peak_resident = QUERY_UNKNOWN,
            .alloc_bytes = QUERY_UNKNOWN,
            .alloc_count = QUERY_UNKNOWN,
            .outside_alloc_bytes = QUERY_UNKNOWN,
            .cpu_dur = QUERY_UNKNOWN,
            .runnable_dur = QUERY_UNKNOWN,
            .wait_dur = QUERY_UNKNOWN,
        };
        ARRAY_PUSH(loader->processes, process);
        position = loader->processes->count;
    }
    map_add(positions, (uint64_t)row_number(row, COLUMN_UPID), position);
    return &loader->processes->items[position - 1];
}

static void take_program(void *context, sqlite3_stmt *row)
{
    struct process *process = find_or_start(context, row);
    free(process->name);
    process->name = row_text(row, COLUMN_NAME);
    free(process->target);
    process->target = row_optional_text(row, COLUMN_TARGET);
    process->upid = row_number(row, COLUMN_UPID);
    process->ending = ending_from_word((const char *)sqlite3_column_text(row, COLUMN_ENDING));
    process->exit_code = row_number(row, COLUMN_EXIT_CODE);
    process->crash_signal = row_number(row, COLUMN_CRASH_SIGNAL);
    process->open_span_count = row_number(row, COLUMN_OPEN_SPANS);

    const int64_t end_ts = row_number(row, COLUMN_END_TS);
    const bool timed = process->start_ts >= 0 && end_ts >= process->start_ts;
    process->dur = timed ? end_ts - process->start_ts : QUERY_UNKNOWN;
    process->unknown_dur = figure_add(process->unknown_dur, row_number(row, COLUMN_UNKNOWN_DUR));

    const int64_t peak_resident = row_number(row, COLUMN_PEAK_RESIDENT);
    if (peak_resident > process->peak_resident)
        process->peak_resident = peak_resident;
    process->alloc_bytes = figure_add(process->alloc_bytes, row_number(row, COLUMN_ALLOC_BYTES));
    process->alloc_count = figure_add(process->alloc_count, row_number(row, COLUMN_ALLOC_COUNT));
    process->outside_alloc_bytes =
        figure_add(process->outside_alloc_bytes, row_number(row, COLUMN_OUTSIDE_ALLOC_BYTES));
    process->cpu_dur = figure_add(process->cpu_dur, row_number(row, COLUMN_CPU_DUR));
    process->runnable_dur = figure_add(process->runnable_dur, row_number(row, COLUMN_RUNNABLE_DUR));
    process->wait_dur = figure_add(process->wait_dur, row_number(row, COLUMN_WAIT_DUR));

    /* The thread that called exec goes on in the new program. */
    const int64_t threads = row_number(row, COLUMN_THREADS);
    process->thread_count += threads - (process->thread_count > 0 && threads > 0);
}

bool processes_load(sqlite3 *db, process_list *processes, struct error *error)
{
    *processes = (process_list){0};
    struct loader loader = {.processes = processes};
    const bool loaded = rows_each(db, select_programs, take_program, &loader, error);
    map_free(&loader.positions_by_upid);
    if (!loaded)
        processes_free(processes);
    return loaded;
}

int64_t process_last_seen(const struct process *process)
{
    return process->start_wall_time < 0 ? QUERY_UNKNOWN
                                        : figure_add(process->start_wall_time, process->dur);
}

int process_compare_news(const struct process *left, const struct process *right)
{
    if ((left->crash_signal > 0) != (right->crash_signal > 0))
        return left->crash_signal > 0 ? -1 : 1;
    if ((left->ending == ENDING_DIED) != (right->ending == ENDING_DIED))
        return left->ending == ENDING_DIED ? -1 : 1;
    if (process_last_seen(left) != process_last_seen(right))
        return process_last_seen(left) > process_last_seen(right) ? -1 : 1;
    return (left->upid < right->upid) - (left->upid > right->upid);
}

bool processes_count(sqlite3 *db, int64_t *count, struct error *error)
{
    return rows_each(
        db, "SELECT count(*) FROM process WHERE previous_upid IS NULL AND ending IS NOT NULL",
        row_take_number, count, error);
}

void processes_free(process_list *processes)
{
    for (size_t i = 0; i < processes->count; i++) {
        free(processes->items[i].name);
        free(processes->items[i].target);
        free(processes->items[i].cmdline);
    }
    ARRAY_FREE(processes);
}

struct merger {
    ARRAY(struct call_node) nodes;
    struct intern_table names;
    struct map nodes_by_parent_and_name;
};

static uint32_t merge(struct merger *merger, uint32_t parent, const struct process *process)
{
    const size_t name_size = strlen(process->name);
    const uint64_t key = map_pair(parent, intern(&merger->names, process->name, name_size));
    if (map_add(&merger->nodes_by_parent_and_name, key, merger->nodes.count)) {
        const struct call_node node = {
            .id = process->upid,
            .name = memory_copy_text(process->name, name_size),
            .cost = cost_unknown(),
            .depth = parent ? merger->nodes.items[parent].depth + 1 : 0,
            .parent = parent,
        };
        ARRAY_PUSH(&merger->nodes, node);
    }
    const uint32_t node = (uint32_t)map_get(&merger->nodes_by_parent_and_name, key);
    const int64_t dur = process->dur > 0 ? process->dur - process->unknown_dur : process->dur;
    const struct cost cost = {{
        [FIGURE_CALLS] = 1,
        [FIGURE_TOTAL_DUR] = dur,
        [FIGURE_SELF_DUR] = QUERY_UNKNOWN,
        [FIGURE_MIN_DUR] = dur,
        [FIGURE_MAX_DUR] = dur,
        [FIGURE_ALLOC_BYTES] = process->alloc_bytes,
        [FIGURE_ALLOC_COUNT] = process->alloc_count,
        [FIGURE_SELF_ALLOC_BYTES] = process->alloc_bytes,
        [FIGURE_SELF_ALLOC_COUNT] = process->alloc_count,
        [FIGURE_OTHER] = QUERY_UNKNOWN,
    }};
    cost_add(&merger->nodes.items[node].cost, &cost);
    return node;
}

/* Children come after their parents, so a backward pass sees each one complete. */
static void add_up_descendants(struct call_tree *tree)
{
    static const enum figure inherited[] = {FIGURE_ALLOC_BYTES, FIGURE_ALLOC_COUNT};
    for (size_t i = tree->count - 1; i > 0; i--) {
        const struct call_node *node = &tree->nodes[i];
        struct cost *above = &tree->nodes[node->parent].cost;
        if (!node->parent)
            cost_add(above, &node->cost);
        for (size_t k = 0; node->parent && k < COUNT_OF(inherited); k++)
            above->figures[inherited[k]] =
                figure_add(above->figures[inherited[k]], node->cost.figures[inherited[k]]);
    }
}

uint32_t *processes_place(const process_list *processes, struct call_tree *tree)
{
    struct merger merger = {0};
    ARRAY_PUSH(&merger.nodes, call_tree_root());
    uint32_t *nodes = memory_zeroed(processes->count + 1, sizeof *nodes);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        nodes[i] =
            merge(&merger, process->parent == NO_PARENT ? 0 : nodes[process->parent], process);
    }
    intern_free(&merger.names);
    map_free(&merger.nodes_by_parent_and_name);
    *tree = (struct call_tree){.nodes = merger.nodes.items, .count = merger.nodes.count};
    add_up_descendants(tree);
    call_tree_sort(tree, FIGURE_TOTAL_DUR, false);
    return nodes;
}

void processes_tree(const process_list *processes, struct call_tree *tree)
{
    free(processes_place(processes, tree));
}
