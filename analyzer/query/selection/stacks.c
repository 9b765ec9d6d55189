/* Stacks without their hidden frames, and the sums by code of those that are selected. */
#include "analyzer/query/selection/state.h"

#include "analyzer/base/saturate.h"
#include "analyzer/query/rows.h"
#include "analyzer/sink/stacks/weights.h"

struct old_stack {
    uint32_t id, new_id;
    uint32_t in_tree; /* 0 unless it keeps its id */
    bool is_focused;
};

struct rebuilding {
    struct selecting *selecting;
    bool hides;
    struct code_tree tree;
    struct code_weights *weights;
    struct map frames;              /* the tree's, by id; none if every function there is hidden */
    struct map focused_frames;      /* a set of ids */
    ARRAY(struct old_stack) stacks; /* in the order of their ids */
};

#define UNKNOWN_TEXT "SELECT id FROM _code_text WHERE text = '" UNKNOWN_FUNCTION "'"

/* What has no frame left is charged to it. */
static void add_unknown_frame(struct rebuilding *rebuilding)
{
    struct sequence *sql = &rebuilding->selecting->sql;
    if (sequence_number(sql, UNKNOWN_TEXT) == 0) {
        shadow_table(rebuilding->selecting, "_code_text", "");
        sequence_run(sql, INSERT("_code_text") "(text) VALUES (%Q)", UNKNOWN_FUNCTION);
    }
    const struct frame_source source = {.function = (uint32_t)sequence_number(sql, UNKNOWN_TEXT)};
    code_tree_set_unknown(&rebuilding->tree, code_tree_add_frame(&rebuilding->tree, 0, &source, 1));
}

static uint32_t small_at(sqlite3_stmt *row, int column)
{
    return (uint32_t)sqlite3_column_int64(row, column);
}

static void rebuild_frames(struct rebuilding *rebuilding)
{
    struct selecting *selecting = rebuilding->selecting;
    ARRAY(struct frame_source) sources = {0};
    if (rebuilding->hides)
        shadow_table(selecting, "_frame", NO_ROWS);
    for (sqlite3_stmt *row = sequence_query(
             &selecting->sql,
             "SELECT id, function, file, line, is_allocator, is_standard, inlined, module, address,"
             " lead(id) OVER (ORDER BY id, position) IS NOT id FROM %z ORDER BY id, position",
             layer_below(&selecting->sql, LAYER_SELECTION, "_frame"));
         sequence_step(&selecting->sql, row);) {
        const uint32_t id = small_at(row, 0);
        const struct frame_source source = {small_at(row, 1), small_at(row, 2), small_at(row, 3),
                                            small_at(row, 4) != 0, small_at(row, 5) != 0};
        const uint32_t module = small_at(row, 7);
        const uint64_t match = map_get(&selecting->function_matches, source.function);
        if (match & MATCH_FOCUS)
            map_add(&rebuilding->focused_frames, id, 1);
        if (rebuilding->hides && !(match & MATCH_HIDE))
            STORE_INSERT(selecting->store, "_frame", cell_id(id),
                         cell_integer((int64_t)sources.count), cell_id(source.function),
                         cell_id(source.file), cell_id(source.line), cell_integer(small_at(row, 6)),
                         cell_id(module), cell_if(module != 0, sqlite3_column_int64(row, 8)),
                         cell_integer(source.is_allocator), cell_integer(source.is_standard));
        if (!(match & MATCH_HIDE))
            ARRAY_PUSH(&sources, source);
        const bool is_outermost = small_at(row, 9) != 0;
        if (is_outermost && sources.count > 0) {
            map_add(&rebuilding->frames, id,
                    code_tree_add_frame(&rebuilding->tree, module != 0 ? id : 0, sources.items,
                                        sources.count));
            sources.count = 0;
        }
    }
    ARRAY_FREE(&sources);
}

static int compare_ids(const void *left, const void *right)
{
    const struct old_stack *a = left;
    const struct old_stack *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* Zeroed if there is none. An import leaves no gaps among the ids. */
static struct old_stack old_stack(const struct rebuilding *rebuilding, uint32_t id)
{
    const struct old_stack *all = rebuilding->stacks.items;
    const size_t count = rebuilding->stacks.count;
    if (id == 0 || count == 0)
        return (struct old_stack){0};
    if (id <= count && all[id - 1].id == id)
        return all[id - 1];
    const struct old_stack *found =
        bsearch(&(struct old_stack){.id = id}, all, count, sizeof *all, compare_ids);
    return found != NULL ? *found : (struct old_stack){0};
}

/* Stacks that become one take the least of their ids. */
static void rebuild_stacks(struct rebuilding *rebuilding)
{
    struct selecting *selecting = rebuilding->selecting;
    struct map by_caller_and_frame = {0};
    if (rebuilding->hides)
        shadow_table(selecting, "_stack", NO_ROWS);
    for (sqlite3_stmt *row =
             sequence_query(&selecting->sql, "SELECT id, caller_id, frame_id FROM %z ORDER BY id",
                            layer_below(&selecting->sql, LAYER_SELECTION, "_stack"));
         sequence_step(&selecting->sql, row);) {
        const uint32_t id = small_at(row, 0);
        const struct old_stack above = old_stack(rebuilding, small_at(row, 1));
        const uint32_t caller = above.new_id;
        uint32_t in_tree = 0;
        const uint32_t frame_id = small_at(row, 2);
        const uint32_t frame = (uint32_t)map_get(&rebuilding->frames, frame_id);
        const uint64_t key = map_pair(caller, frame_id);
        uint32_t new_id = frame == 0          ? caller
                          : rebuilding->hides ? (uint32_t)map_get(&by_caller_and_frame, key)
                                              : 0;
        if (frame != 0 && new_id == 0) {
            new_id = id;
            in_tree = code_tree_add_stack(&rebuilding->tree, old_stack(rebuilding, caller).in_tree,
                                          frame);
            if (rebuilding->hides && map_add(&by_caller_and_frame, key, id))
                STORE_INSERT(selecting->store, "_stack", cell_id(id), cell_id(caller),
                             cell_id(frame_id));
        }
        const bool is_focused =
            above.is_focused || map_get(&rebuilding->focused_frames, frame_id) != 0;
        ARRAY_PUSH(&rebuilding->stacks, (struct old_stack){id, new_id, in_tree, is_focused});
        STORE_INSERT(selecting->store, "_chosen_stack", cell_id(id), cell_id(new_id),
                     cell_integer(is_focused));
    }
    map_free(&by_caller_and_frame);
}

typedef ARRAY(struct stack_share) share_list;

/* Each row has a stack, a path, and then the figures of a tally. */
static share_list read_shares(struct rebuilding *rebuilding, sqlite3_stmt *row)
{
    const struct selected_tree *tree = &rebuilding->selecting->tree;
    share_list shares = {0};
    while (sequence_step(&rebuilding->selecting->sql, row)) {
        const uint32_t path = (uint32_t)map_get(&tree->rows_by_old_path, small_at(row, 1));
        struct stack_share share = {
            .stack = old_stack(rebuilding, small_at(row, 0)).in_tree,
            .span_name = path != 0 ? (uint32_t)tree_at(tree, PER_PATH, path)->name : 0};
        for (int figure = 0; figure + 2 < sqlite3_column_count(row); figure++)
            share.tally.of[figure] = saturating_distance(0, sqlite3_column_int64(row, figure + 2));
        ARRAY_PUSH(&shares, share);
    }
    return shares;
}

static void charge_heaps(struct rebuilding *rebuilding)
{
    struct sequence *sql = &rebuilding->selecting->sql;
    for (sqlite3_stmt *heap = sequence_query(
             sql, "SELECT DISTINCT heap, is_counted FROM _chosen_heap WHERE has_stacks");
         sequence_step(sql, heap);) {
        /* In the order of enum allocation_figure. */
        share_list shares = read_shares(
            rebuilding,
            sequence_query(
                sql,
                "SELECT stack_id, path_id, bytes, count, peak_bytes, leaked_bytes,"
                " leaked_count, live_after IS NULL AND leaked_count IS NULL, short_lived,"
                " live_before, live_after, estimated"
                " FROM _stack_alloc WHERE heap = %u AND upid IN (SELECT upid"
                " FROM _chosen_heap WHERE heap = %u AND is_counted = %u)",
                small_at(heap, 0), small_at(heap, 0), small_at(heap, 1)));
        if (shares.count > 0)
            code_weights_charge_heap(rebuilding->weights, small_at(heap, 0), !small_at(heap, 1),
                                     shares.items, shares.count);
        ARRAY_FREE(&shares);
    }
}

static void charge_time(struct rebuilding *rebuilding)
{
    /* In the order of enum time_figure. */
    share_list shares = read_shares(
        rebuilding, sequence_query(&rebuilding->selecting->sql,
                                   "SELECT stack_id, path_id, cpu_dur, samples, wait_dur,"
                                   " coalesce(cpu_dur, wait_dur) NOT NULL FROM _chosen_time"));
    if (shares.count > 0)
        code_weights_charge_time(rebuilding->weights, shares.items, shares.count);
    ARRAY_FREE(&shares);
}

static void forget_unknown(struct sequence *sql, const char *column)
{
    sequence_run(sql,
                 UPDATE("_code_alloc") "%s = NULL, total_%s = NULL, own_%s = NULL"
                                       " WHERE heap IN (SELECT heap FROM _stack_alloc"
                                       " WHERE %s IS NULL)",
                 column, column, column, column);
}

static void take_row(void *store, const char *table, const struct cell *cells, size_t count)
{
    store_insert(store, table, cells, count);
}

void stacks_select(struct selecting *selecting)
{
    static const char *const sums[] = {"_code_alloc", "_call_alloc", "_code_time",
                                       "_span_function"};
    struct sequence *sql = &selecting->sql;
    sequence_run(sql,
                 "CREATE TEMP TABLE _chosen_stack(old INTEGER PRIMARY KEY, new INT, is_focused)");
    struct rebuilding rebuilding = {.selecting = selecting,
                                    .hides = (selecting->matched_functions & MATCH_HIDE) != 0};
    add_unknown_frame(&rebuilding);
    rebuild_frames(&rebuilding);
    rebuild_stacks(&rebuilding);
    allocations_narrow(selecting);
    times_narrow(selecting);
    for (size_t index = 0; index < COUNT_OF(sums); index++)
        shadow_table(selecting, sums[index], NO_ROWS);
    rebuilding.weights = code_weights_create(&rebuilding.tree);
    charge_heaps(&rebuilding);
    charge_time(&rebuilding);
    code_weights_write(rebuilding.weights, take_row, selecting->store);
    if (selecting->splits_processes) {
        forget_unknown(sql, "peak_bytes");
        forget_unknown(sql, "short_lived");
        forget_unknown(sql, "leaked_bytes");
        forget_unknown(sql, "leaked_count");
    }
    forget_unknown(sql, "live_after");
    code_weights_free(rebuilding.weights);
    code_tree_free(&rebuilding.tree);
    map_free(&rebuilding.frames);
    map_free(&rebuilding.focused_frames);
    ARRAY_FREE(&rebuilding.stacks);
}
