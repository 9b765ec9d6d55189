#include "analyzer/sink/memory/heaps.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/sink/memory/heap_state.h"
#include "analyzer/sink/state.h"

/* spec/sql.md states these. */
enum {
    MAX_POINTS = 1000,
    FIRST_INTERVAL_BITS = 20,
    MANY_RUNS = 65536,
};

static struct process_heaps *usage_of(struct heaps *heaps, uint32_t upid)
{
    if (map_add(&heaps->usage_by_process, upid, heaps->usages.count + 1)) {
        struct process_heaps *process = memory_zeroed(1, sizeof *process);
        process->footprint.upid = upid;
        ARRAY_PUSH(&heaps->usages, process);
    }
    return heaps->usages.items[map_get(&heaps->usage_by_process, upid) - 1];
}

struct heap_usage heaps_usage(struct heaps *heaps, uint32_t upid)
{
    return usage_of(heaps, upid)->usage;
}

struct footprint *heaps_footprint(struct heaps *heaps, uint32_t upid)
{
    return &usage_of(heaps, upid)->footprint;
}

void heap_make_inner(struct heap *heap)
{
    heap->usage = NULL;
}

bool heap_is_inner(const struct heap *heap)
{
    return heap->usage == NULL;
}

uint32_t heap_upid(const struct heap *heap)
{
    return heap->upid;
}

int64_t heap_peak_count(const struct heap *heap)
{
    return (int64_t)heap->peak_number;
}

void heap_doubt_leaks(struct heap *heap)
{
    heap->misses_releases = true;
}

struct heap *heaps_find(struct heaps *heaps, uint32_t upid, uint32_t name)
{
    if (heaps->latest != NULL && heaps->latest->upid == upid && heaps->latest->name == name)
        return heaps->latest;
    const uint64_t key = map_pair(upid, name);
    if (map_add(&heaps->by_process_and_name, key, heaps->all.count + 1)) {
        struct heap *heap = memory_zeroed(1, sizeof *heap);
        *heap = (struct heap){.upid = upid, .name = name, .interval_bits = FIRST_INTERVAL_BITS};
        heap->store = heaps->store;
        heap->usage = &usage_of(heaps, upid)->usage;
        heap->footprint = heaps_footprint(heaps, upid);
        ARRAY_PUSH(&heaps->all, heap);
    }
    heaps->latest = heaps->all.items[map_get(&heaps->by_process_and_name, key) - 1];
    return heaps->latest;
}

static uint32_t owner_of(struct heap *heap, uint32_t path, uint32_t stack)
{
    const uint64_t known = map_get(&heap->owners_by_path_and_stack, map_pair(path, stack));
    if (known != 0)
        return (uint32_t)known;
    ARRAY_PUSH(&heap->owners, (struct owner){.path = path, .stack = stack});
    map_add(&heap->owners_by_path_and_stack, map_pair(path, stack), heap->owners.count);
    heap->has_stacks |= stack != 0;
    return (uint32_t)heap->owners.count;
}

/* False if `next` lies in a later interval. */
static bool absorb(const struct heap *heap, struct point *point, struct point next)
{
    if (next.ts >> heap->interval_bits > point->ts >> heap->interval_bits)
        return false;
    if (next.ts > point->ts)
        point->ts = next.ts;
    if (next.peak_bytes > point->peak_bytes)
        point->peak_bytes = next.peak_bytes;
    point->bytes = next.bytes;
    return true;
}

static void double_intervals(struct heap *heap)
{
    struct point *points = heap->points.items;
    size_t last = 0;
    heap->interval_bits++;
    for (size_t index = 1; index < heap->points.count; index++)
        if (!absorb(heap, &points[last], points[index]))
            points[++last] = points[index];
    heap->points.count = last + 1;
}

static void plot(struct heap *heap, int64_t ts)
{
    struct point next = {ts, heap->live.bytes, heap->live.bytes};
    if (heap->points.count > 0) {
        struct point *last = ARRAY_LAST(&heap->points);
        if (last->bytes > next.peak_bytes)
            next.peak_bytes = last->bytes;
        if (absorb(heap, last, next))
            return;
    }
    ARRAY_PUSH(&heap->points, next);
    while (heap->points.count > MAX_POINTS)
        double_intervals(heap);
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void count_allocated(struct heap *heap, uint32_t owner_id, struct amount amount)
{
    struct owner *owner = &heap->owners.items[owner_id - 1];
    saturating_add(&owner->allocated.bytes, amount.bytes);
    saturating_add(&owner->allocated.count, amount.count);
}

static enum footprint_part part_of(const struct heap *heap)
{
    return heap->name == heap->footprint->resident.malloc_heap ? FOOTPRINT_MALLOC : FOOTPRINT_NAMED;
}

/* Returns the amount, less what would pass the largest sum. */
static struct amount give(struct heap *heap, uint32_t owner_id, struct amount amount, int64_t ts)
{
    struct owner *owner = &heap->owners.items[owner_id - 1];
    amount.bytes = smaller(amount.bytes, INT64_MAX - heap->live.bytes);
    amount.count = smaller(amount.count, INT64_MAX - heap->live.count);
    note_peak(heap, owner);
    owner->live.bytes += amount.bytes;
    owner->live.count += amount.count;
    heap->live.bytes += amount.bytes;
    heap->live.count += amount.count;
    if (heap->live.bytes > heap->at_peak.bytes || heap->peak_number == 0) {
        heap->at_peak = heap->live;
        heap->peak_ts = ts;
        heap->peak_number++;
    }
    if (heap->usage != NULL) {
        footprint_add(heap->footprint, part_of(heap), amount.bytes);
        saturating_add(&heap->usage->live_bytes, amount.bytes);
        if (heap->usage->live_bytes > heap->usage->peak_bytes)
            heap->usage->peak_bytes = heap->usage->live_bytes;
    }
    plot(heap, ts);
    return amount;
}

static void take(struct heap *heap, uint32_t owner_id, struct amount amount)
{
    struct owner *owner = &heap->owners.items[owner_id - 1];
    note_peak(heap, owner);
    owner->live.bytes -= amount.bytes;
    owner->live.count -= smaller(amount.count, owner->live.count);
    heap->live.bytes -= amount.bytes;
    heap->live.count -= smaller(amount.count, heap->live.count);
    if (heap->usage != NULL) {
        footprint_add(heap->footprint, part_of(heap), -amount.bytes);
        heap->usage->live_bytes -= smaller(amount.bytes, heap->usage->live_bytes);
    }
}

uint32_t heap_add_range(struct heap *heap, uint32_t path, uint32_t stack, int64_t bytes, int64_t ts)
{
    const uint32_t owner = owner_of(heap, path, stack);
    count_allocated(heap, owner, (struct amount){bytes, 1});
    give(heap, owner, (struct amount){bytes, 1}, ts);
    return owner;
}

void heap_cut_range(struct heap *heap, uint32_t owner, struct amount amount, int64_t ts)
{
    take(heap, owner, amount);
    plot(heap, ts);
}

/* 0 if the key is absent. */
static uint64_t take_value(struct map *map, uint64_t key)
{
    const uint64_t value = map->count > 0 ? map_get(map, key) : 0;
    if (value != 0)
        map_remove(map, key);
    return value;
}

/* Returns the number of objects that it stood for. `ts` is -1 if its release was not seen. */
static int64_t take_block(struct heap *heap, const struct live_block *block, int64_t ts,
                          bool short_lived)
{
    const uint64_t weight = take_value(&heap->weights, block->address);
    const int64_t objects = weight != 0 ? (int64_t)(weight - 1) : 1;
    const int64_t row = (int64_t)take_value(&heap->rows, block->address);
    take_value(&heap->earlier_stacks, block->address);
    if (row != 0)
        STORE_RUN(
            heap->store,
            "UPDATE _allocation SET free_ts = ?, peaks_at_free = ?, short_lived = ? WHERE id = ?",
            cell_known(ts), cell_integer(heap_peak_count(heap)), cell_integer(short_lived),
            cell_id(row));
    take(heap, block->owner, (struct amount){block->size, objects});
    return objects;
}

/* True if the new block is the earlier one itself, whose event was kept after all. */
static bool replace_block(struct heap *heap, const struct live_block *old,
                          const struct heap_entry *entry, int64_t ts)
{
    const bool is_same =
        map_get(&heap->earlier_stacks, old->address) == (uint64_t)entry->origin.stack + 1;
    if (is_same && heap->rows.count > 0)
        STORE_RUN(heap->store, "DELETE FROM _allocation WHERE id = ?",
                  cell_id((int64_t)take_value(&heap->rows, old->address)));
    else if (heap->rows.count > 0)
        STORE_RUN(heap->store, "UPDATE _allocation SET gone_ts = ? WHERE id = ?", cell_integer(ts),
                  cell_id((int64_t)map_get(&heap->rows, old->address)));
    if (is_same && !entry->is_resumed)
        heap->owners.items[old->owner - 1].earlier_bytes -= old->size;
    take_block(heap, old, -1, false);
    return is_same;
}

bool heap_alloc(struct heap *heap, const struct sink_block *block, const struct heap_entry *entry)
{
    const struct sink_origin *origin = &entry->origin;
    const uint32_t owner = owner_of(heap, entry->path, origin->stack);
    const struct amount amount = {saturate(block->size), origin->objects};
    heap->estimated |= origin->is_sample;
    if (!entry->is_earlier)
        count_allocated(heap, owner, amount);
    if (origin->is_sample && block->address == 0)
        return true;

    struct live_block *slot = blocks_claim(&heap->blocks, block->address);
    const bool is_expected = slot->owner == 0 || replace_block(heap, slot, entry, block->ts);
    const struct amount given = give(heap, owner, amount, block->ts);
    slot->owner = owner;
    slot->size = given.bytes;
    if (origin->is_sample || given.count != 1)
        map_add(&heap->weights, block->address, (uint64_t)given.count + 1);
    if (entry->is_earlier)
        map_add(&heap->earlier_stacks, block->address, (uint64_t)origin->stack + 1);
    if (entry->is_earlier && !entry->is_resumed)
        saturating_add(&heap->owners.items[owner - 1].earlier_bytes, given.bytes);
    if (entry->row != 0)
        map_add(&heap->rows, block->address, (uint64_t)entry->row);
    return is_expected;
}

bool heap_free(struct heap *heap, const struct sink_block *block, bool short_lived,
               int64_t *objects)
{
    struct live_block taken;
    if (!blocks_take(&heap->blocks, block->address, &taken))
        return false;
    heap->owners.items[taken.owner - 1].short_lived += short_lived;
    *objects = take_block(heap, &taken, block->ts, short_lived);
    plot(heap, block->ts);
    return true;
}

/* Runs of unlike objects stay apart while there is room, so that freeing one counts its own. */
static bool joins(const struct heap *heap, const struct run *last, const struct run *next)
{
    return last->owner == next->owner &&
           (heap->runs.count >= MANY_RUNS || (__int128)last->amount.bytes * next->amount.count ==
                                                 (__int128)next->amount.bytes * last->amount.count);
}

void heap_alloc_bulk(struct heap *heap, uint32_t path, const struct sink_block *block,
                     int64_t objects)
{
    const struct amount amount = {saturate(block->size), objects};
    struct run run = {.owner = owner_of(heap, path, 0)};
    count_allocated(heap, run.owner, amount);
    run.amount = give(heap, run.owner, amount, block->ts);
    if (heap->runs.count > 0 && joins(heap, ARRAY_LAST(&heap->runs), &run)) {
        saturating_add(&ARRAY_LAST(&heap->runs)->amount.bytes, run.amount.bytes);
        saturating_add(&ARRAY_LAST(&heap->runs)->amount.count, run.amount.count);
    } else {
        ARRAY_PUSH(&heap->runs, run);
    }
}

bool heap_free_bulk(struct heap *heap, const struct sink_block *block, int64_t *objects)
{
    const int64_t count_before = heap->live.count;
    int64_t left = saturate(block->size);
    while (left > 0 && heap->runs.count > 0) {
        struct run *run = ARRAY_LAST(&heap->runs);
        struct amount part = run->amount;
        if (left < part.bytes)
            part = (struct amount){left, (int64_t)((__int128)part.count * left / part.bytes)};
        else
            heap->runs.count--;
        take(heap, run->owner, part);
        run->amount.bytes -= part.bytes;
        run->amount.count -= part.count;
        left -= part.bytes;
    }
    plot(heap, block->ts);
    *objects = count_before - heap->live.count;
    return left == 0;
}

static void take_runs(struct heap *heap)
{
    for (; heap->runs.count > 0; heap->runs.count--)
        take(heap, ARRAY_LAST(&heap->runs)->owner, ARRAY_LAST(&heap->runs)->amount);
}

int64_t heap_release(struct heap *heap, int64_t ts)
{
    const int64_t count = heap->live.count;
    for (size_t at = 0; at < heap->blocks.capacity; at++)
        if (heap->blocks.slots[at].owner != 0)
            take_block(heap, &heap->blocks.slots[at], ts, false);
    blocks_free(&heap->blocks);
    take_runs(heap);
    plot(heap, ts);
    return count;
}

static void give_up(struct heap *heap, const struct live_block *block, int64_t ts)
{
    if (heap->rows.count > 0)
        STORE_RUN(heap->store, "UPDATE _allocation SET is_given_up = 1 WHERE id = ?",
                  cell_id((int64_t)map_get(&heap->rows, block->address)));
    take_block(heap, block, ts, false);
}

int64_t heap_forget(struct heap *heap, int64_t ts)
{
    const int64_t bytes = heap->live.bytes;
    if (heap->blocks.count == heap->weights.count && heap->runs.count == 0)
        return 0;
    struct block_table samples = {0};
    for (size_t at = 0; at < heap->blocks.capacity; at++) {
        const struct live_block *block = &heap->blocks.slots[at];
        if (block->owner != 0 && map_get(&heap->weights, block->address) != 0)
            *blocks_claim(&samples, block->address) = *block;
        else if (block->owner != 0)
            give_up(heap, block, ts);
    }
    blocks_free(&heap->blocks);
    heap->blocks = samples;
    take_runs(heap);
    plot(heap, ts);
    return bytes - heap->live.bytes;
}
