#include "analyzer/query/selection/tree.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/base/text/units.h"
#include "analyzer/sink/rollup/rollup.h"

static const struct amounts unknown = {QUERY_UNKNOWN, QUERY_UNKNOWN, QUERY_UNKNOWN};

static uint32_t row_for(struct sum_rows *sums, uint64_t key, struct sum_row fresh)
{
    const uint64_t known = map_get(&sums->by_key, key);
    if (known != 0)
        return (uint32_t)known;
    fresh.total = fresh.self = unknown;
    fresh.min_dur = fresh.max_dur = QUERY_UNKNOWN;
    ARRAY_PUSH(&sums->rows, fresh);
    map_add(&sums->by_key, key, sums->rows.count);
    return (uint32_t)sums->rows.count;
}

uint32_t tree_path(struct selected_tree *tree, uint32_t parent, int64_t name, bool overlaps,
                   int64_t id)
{
    const uint32_t above = parent == 0 && overlaps ? ROLLUP_OVERLAPPING : parent;
    const uint32_t depth = parent != 0 ? tree_at(tree, PER_PATH, parent)->depth + 1 : 0;
    return row_for(
        &tree->by[PER_PATH], map_pair(above, (uint32_t)name),
        (struct sum_row){
            .key = id, .name = name, .parent = parent, .depth = depth, .overlaps = overlaps});
}

uint32_t tree_row(struct selected_tree *tree, enum grouping by, int64_t name, int64_t detail)
{
    struct sum_rows *sums = &tree->by[by];
    if (sums->rows.count >= ROLLUP_MAX_DETAIL_ROWS &&
        map_get(&sums->by_key, map_pair((uint32_t)name, (uint32_t)detail)) == 0)
        detail = 0;
    return row_for(sums, map_pair((uint32_t)name, (uint32_t)detail),
                   (struct sum_row){.key = name, .detail = detail});
}

static void add_known(int64_t *sum, int64_t part)
{
    if (*sum == QUERY_UNKNOWN)
        *sum = part;
    else if (part != QUERY_UNKNOWN)
        saturating_add(sum, part);
}

void amounts_add(struct amounts *sum, struct amounts part)
{
    add_known(&sum->dur, part.dur);
    add_known(&sum->bytes, part.bytes);
    add_known(&sum->count, part.count);
}

static void add_span(struct sum_row *row, const struct summed_span *span)
{
    const struct amounts total = span->total;
    row->is_used = true;
    row->calls++;
    amounts_add(&row->self, span->self);
    if (span->is_outermost)
        amounts_add(&row->total, total);
    if (total.dur == QUERY_UNKNOWN)
        return;
    if (row->min_dur == QUERY_UNKNOWN || total.dur < row->min_dur)
        row->min_dur = total.dur;
    if (total.dur >= row->max_dur) {
        row->max_dur = total.dur;
        row->slowest = (struct timed_span){total.dur, span->id};
    }
}

void tree_add_span(struct sum_row *row, struct summed_span span)
{
    if (span.detail == row->detail || !latecomers_would_keep(&row->late, span.total.dur, true)) {
        add_span(row, &span);
        return;
    }
    struct summed_span *kept = memory_zeroed(1, sizeof *kept);
    *kept = span;
    struct summed_span *displaced =
        latecomers_add(&row->late, (struct latecomer){span.total.dur, kept}, true);
    if (displaced != NULL)
        add_span(row, displaced);
    free(displaced);
}

static void give_latecomers_rows(struct selected_tree *tree, uint32_t other)
{
    const int64_t name = tree_at(tree, PER_DETAIL, other)->key;
    const latecomers late = tree_at(tree, PER_DETAIL, other)->late;
    for (size_t at = 0; at < late.count; at++) {
        struct summed_span *span = late.items[at].span;
        const uint32_t index =
            row_for(&tree->by[PER_DETAIL], map_pair((uint32_t)name, (uint32_t)span->detail),
                    (struct sum_row){.key = name, .detail = span->detail});
        struct sum_row *row = tree_at(tree, PER_DETAIL, index);
        span->is_outermost |= !row->is_used;
        add_span(row, span);
    }
}

void tree_add_allocations(struct selected_tree *tree, uint32_t path, struct amounts amounts)
{
    struct map names = {0}; /* those that have it already */
    for (uint32_t at = path; at != 0; at = tree_at(tree, PER_PATH, at)->parent) {
        const int64_t name = tree_at(tree, PER_PATH, at)->name;
        const uint32_t name_row = tree_row(tree, PER_NAME, name, 0);
        struct sum_row *rows[] = {tree_at(tree, PER_PATH, at), tree_at(tree, PER_NAME, name_row)};
        const size_t count = map_add(&names, (uint64_t)name, 1) ? 2 : 1;
        for (size_t index = 0; index < count; index++) {
            rows[index]->is_used = true;
            amounts_add(&rows[index]->total, amounts);
            amounts_add(&rows[index]->self,
                        at == path ? amounts : (struct amounts){QUERY_UNKNOWN, 0, 0});
        }
    }
    map_free(&names);
}

void tree_keep_path(struct selected_tree *tree, uint32_t path)
{
    for (; path != 0; path = tree_at(tree, PER_PATH, path)->parent) {
        const uint32_t name_row = tree_row(tree, PER_NAME, tree_at(tree, PER_PATH, path)->name, 0);
        tree_at(tree, PER_PATH, path)->is_used = tree_at(tree, PER_NAME, name_row)->is_used = true;
    }
}

#define COST_CELLS(row)                                                                            \
    cell_id((row)->calls), cell_signed((row)->total.dur), cell_signed((row)->self.dur),            \
        cell_signed((row)->min_dur), cell_signed((row)->max_dur), cell_signed((row)->total.bytes), \
        cell_signed((row)->total.count), cell_signed((row)->self.bytes),                           \
        cell_signed((row)->self.count)

static void write_row(const struct selected_tree *tree, enum grouping by, struct sum_row *row,
                      struct store *store)
{
    if (by == PER_PATH) {
        STORE_INSERT(store, "_path", cell_id(row->key),
                     cell_id(row->parent != 0 ? tree_at(tree, PER_PATH, row->parent)->key : 0),
                     cell_integer(row->depth), cell_id(row->name), cell_integer(row->overlaps),
                     cell_id(row->slowest.id), COST_CELLS(row));
    } else if (by == PER_DETAIL) {
        STORE_INSERT(store, "_detail_summary", cell_id(row->key), cell_id(row->detail),
                     cell_id(row->slowest.id), COST_CELLS(row));
    } else {
        STORE_INSERT(store, "_summary", cell_id(row->key), COST_CELLS(row));
        durations_finish(&row->durations, store, (uint32_t)row->key);
        row->durations = (struct durations){0};
    }
}

void tree_write(struct selected_tree *tree, struct store *store)
{
    for (uint32_t row = 1; row <= tree->by[PER_DETAIL].rows.count; row++)
        give_latecomers_rows(tree, row);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        for (uint32_t row = 1; row <= tree->by[by].rows.count; row++)
            if (tree_at(tree, by, row)->is_used)
                write_row(tree, by, tree_at(tree, by, row), store);
}

void tree_free(struct selected_tree *tree)
{
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        for (uint32_t row = 1; row <= tree->by[by].rows.count; row++) {
            ARRAY_FREE(&tree_at(tree, by, row)->durations.slowest);
            free(tree_at(tree, by, row)->durations.calls);
            latecomers *late = &tree_at(tree, by, row)->late;
            while (late->count > 0)
                free(late->items[--late->count].span);
            ARRAY_FREE(late);
        }
        ARRAY_FREE(&tree->by[by].rows);
        map_free(&tree->by[by].by_key);
    }
    map_free(&tree->rows_by_old_path);
}
