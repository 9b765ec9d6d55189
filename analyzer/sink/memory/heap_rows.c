#include "analyzer/sink/memory/heap_state.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/state.h"

#define HEAP_CELLS(heap) cell_id((heap)->upid), cell_id((heap)->name)
#define AMOUNT_CELLS(amount) cell_integer((amount).bytes), cell_integer((amount).count)

struct path_share {
    uint32_t path;
    int64_t peak_count;
    struct amount live;
    struct tally tally;
};

static struct tally tally_of(const struct heap *heap, const struct owner *owner)
{
    const struct amount leaked = heap->misses_releases ? (struct amount){0} : owner->live;
    return (struct tally){{
        [TALLY_BYTES] = owner->allocated.bytes,
        [TALLY_COUNT] = owner->allocated.count,
        [TALLY_PEAK_BYTES] = owner->at_peak.bytes,
        [TALLY_END_BYTES] = leaked.bytes,
        [TALLY_END_COUNT] = leaked.count,
        [TALLY_IN_DOUBT] = owner->live.count - leaked.count,
        [TALLY_SHORT_LIVED] = owner->short_lived,
        [TALLY_LIVE_BEFORE] = owner->earlier_bytes,
        [TALLY_LIVE_AFTER] = leaked.bytes,
        [TALLY_ESTIMATED] = heap->estimated,
    }};
}

static void write_path(const struct heap *heap, const struct path_share *share)
{
    const int64_t *of = share->tally.of;
    const struct amount at_peak = {of[TALLY_PEAK_BYTES], share->peak_count};
    const struct amount live = share->live;
    STORE_INSERT(heap->store, "_heap_alloc", HEAP_CELLS(heap), cell_id(share->path),
                 cell_integer(heap->estimated), ALLOCATION_TALLY_CELLS(of, heap->estimated));
    if (at_peak.bytes != 0 || at_peak.count != 0 || live.bytes != 0 || live.count != 0)
        STORE_INSERT(heap->store, "_heap_path", HEAP_CELLS(heap), cell_id(share->path),
                     AMOUNT_CELLS(at_peak), AMOUNT_CELLS(live), cell_integer(heap->estimated));
}

static void write_paths(const struct heap *heap)
{
    ARRAY(struct path_share) shares = {0};
    struct map by_path = {0}; /* to the index plus one */
    for (size_t index = 0; index < heap->owners.count; index++) {
        const struct owner *owner = &heap->owners.items[index];
        uint64_t id = map_get(&by_path, owner->path);
        if (id == 0 || shares.items == NULL) {
            ARRAY_PUSH(&shares, (struct path_share){.path = owner->path});
            id = shares.count;
            map_add(&by_path, owner->path, id);
        }
        const struct tally tally = tally_of(heap, owner);
        figures_add(shares.items[id - 1].tally.of, tally.of, ALLOCATION_FIGURES);
        saturating_add(&shares.items[id - 1].peak_count, owner->at_peak.count);
        saturating_add(&shares.items[id - 1].live.bytes, owner->live.bytes);
        saturating_add(&shares.items[id - 1].live.count, owner->live.count);
    }
    for (size_t index = 0; index < shares.count; index++)
        write_path(heap, &shares.items[index]);
    map_free(&by_path);
    ARRAY_FREE(&shares);
}

static void write_stacks(const struct heap *heap, struct code *code, struct rollup *rollup)
{
    struct stack_share *shares = memory_zeroed(heap->owners.count, sizeof *shares);
    for (size_t index = 0; index < heap->owners.count; index++) {
        const struct owner *owner = &heap->owners.items[index];
        shares[index] = (struct stack_share){.stack = owner->stack,
                                             .span_name = rollup_path_name(rollup, owner->path),
                                             .tally = tally_of(heap, owner)};
        if (code->keeps_stacks)
            STORE_INSERT(heap->store, "_stack_alloc", cell_id(code_keep_stack(code, owner->stack)),
                         HEAP_CELLS(heap), cell_id(owner->path), cell_integer(heap->estimated),
                         ALLOCATION_TALLY_CELLS(shares[index].tally.of, heap->estimated));
    }
    const bool skips_spans = heap->usage == NULL || !code->keeps_stacks;
    code_weights_charge_heap(code_ready_weights(code), heap->name, skips_spans, shares,
                             heap->owners.count);
    free(shares);
}

static void write_heap(struct heap *heap, struct code *code, struct rollup *rollup)
{
    STORE_INSERT(heap->store, "_heap", HEAP_CELLS(heap),
                 cell_if(heap->peak_number > 0, heap->peak_ts), AMOUNT_CELLS(heap->at_peak),
                 AMOUNT_CELLS(heap->live), cell_integer(heap->estimated),
                 cell_integer(heap_peak_count(heap)));
    for (size_t index = 0; index < heap->owners.count; index++)
        note_peak(heap, &heap->owners.items[index]);
    write_paths(heap);
    if (heap->has_stacks)
        write_stacks(heap, code, rollup);
    for (size_t index = 0; index < heap->points.count; index++) {
        const struct point *point = &heap->points.items[index];
        STORE_INSERT(heap->store, "_heap_point", HEAP_CELLS(heap), cell_integer(point->ts),
                     cell_integer(point->bytes), cell_integer(point->peak_bytes),
                     cell_integer(heap->estimated));
    }
}

void heaps_finish(struct heaps *heaps, struct sink *sink)
{
    for (size_t index = 0; index < heaps->all.count; index++) {
        struct heap *heap = heaps->all.items[index];
        blocks_free(&heap->blocks);
        mappings_free(&heap->mappings);
        map_free(&heap->owners_by_path_and_stack);
        map_free(&heap->weights);
        map_free(&heap->earlier_stacks);
        map_free(&heap->rows);
        if (heap->owners.count > 0)
            write_heap(heap, &sink->code, sink->rollup);
        ARRAY_FREE(&heap->owners);
        ARRAY_FREE(&heap->points);
        ARRAY_FREE(&heap->runs);
        free(heap);
    }
    ARRAY_FREE(&heaps->all);
    map_free(&heaps->by_process_and_name);
    for (size_t index = 0; index < heaps->usages.count; index++) {
        footprint_write(&heaps->usages.items[index]->footprint, sink);
        free(heaps->usages.items[index]);
    }
    ARRAY_FREE(&heaps->usages);
    map_free(&heaps->usage_by_process);
    heaps->latest = NULL;
}
