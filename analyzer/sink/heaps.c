#include "analyzer/sink/heaps.h"

#include "analyzer/sink/blocks.h"
#include "analyzer/support/memory.h"
#include "analyzer/support/saturate.h"

/* spec/sql.md states these. */
enum {
    MAX_POINTS = 1000,
    FIRST_INTERVAL_BITS = 20,
    MANY_RUNS = 65536,
};

struct amount {
    int64_t bytes;
    int64_t count;
};

/* An owner notes its share of a peak only when it next changes, so a new peak costs nothing. */
struct owner {
    uint32_t path;
    uint64_t noted_peak; /* the number of the peak that `at_peak` is for */
    struct amount live;
    struct amount at_peak;
    struct amount allocated;
};

/* Bytes in bulk that one owner allocated in a row. */
struct run {
    uint32_t owner;
    struct amount amount;
};

/* An interval in which the heap changed. */
struct point {
    int64_t ts; /* of its last change */
    int64_t bytes;
    int64_t peak_bytes;
};

struct heap {
    uint32_t upid;
    uint32_t name;
    struct heap_usage *usage; /* its process's; NULL for an inner heap */
    struct block_table blocks;
    ARRAY(struct run) runs;     /* the newest last */
    ARRAY(struct owner) owners; /* by a block's owner minus one */
    struct map owners_by_path;
    struct amount live;
    struct amount at_peak;
    int64_t peak_ts;
    uint64_t peak_number; /* 0 before the first allocation */
    ARRAY(struct point) points;
    unsigned interval_bits;
};

static struct heap_usage *usage_of(struct heaps *heaps, uint32_t upid)
{
    if (map_add(&heaps->usage_by_process, upid, heaps->usages.count + 1))
        ARRAY_PUSH(&heaps->usages, memory_zeroed(1, sizeof(struct heap_usage)));
    return heaps->usages.items[map_get(&heaps->usage_by_process, upid) - 1];
}

struct heap_usage heaps_usage(struct heaps *heaps, uint32_t upid)
{
    return *usage_of(heaps, upid);
}

void heap_make_inner(struct heap *heap)
{
    heap->usage = NULL;
}

bool heap_is_inner(const struct heap *heap)
{
    return heap->usage == NULL;
}

struct heap *heaps_find(struct heaps *heaps, uint32_t upid, uint32_t name)
{
    if (heaps->latest != NULL && heaps->latest->upid == upid && heaps->latest->name == name)
        return heaps->latest;
    const uint64_t key = map_pair(upid, name);
    if (map_add(&heaps->by_process_and_name, key, heaps->all.count + 1)) {
        struct heap *heap = memory_zeroed(1, sizeof *heap);
        *heap = (struct heap){.upid = upid, .name = name, .interval_bits = FIRST_INTERVAL_BITS};
        heap->usage = usage_of(heaps, upid);
        ARRAY_PUSH(&heaps->all, heap);
    }
    heaps->latest = heaps->all.items[map_get(&heaps->by_process_and_name, key) - 1];
    return heaps->latest;
}

static uint32_t owner_of(struct heap *heap, uint32_t path)
{
    const uint64_t known = map_get(&heap->owners_by_path, path);
    if (known != 0)
        return (uint32_t)known;
    ARRAY_PUSH(&heap->owners, (struct owner){.path = path});
    map_add(&heap->owners_by_path, path, heap->owners.count);
    return (uint32_t)heap->owners.count;
}

static void note_peak(const struct heap *heap, struct owner *owner)
{
    if (owner->noted_peak != heap->peak_number) {
        owner->noted_peak = heap->peak_number;
        owner->at_peak = owner->live;
    }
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

/* Returns the amount, less what would pass the largest sum. */
static struct amount give(struct heap *heap, uint32_t owner_id, struct amount amount, int64_t ts)
{
    struct owner *owner = &heap->owners.items[owner_id - 1];
    saturating_add(&owner->allocated.bytes, amount.bytes);
    saturating_add(&owner->allocated.count, amount.count);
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
    if (heap->usage != NULL)
        heap->usage->live_bytes -= smaller(amount.bytes, heap->usage->live_bytes);
}

static void take_block(struct heap *heap, const struct live_block *block)
{
    take(heap, block->owner, (struct amount){block->size, 1});
}

bool heap_alloc(struct heap *heap, uint32_t path, const struct sink_block *block)
{
    struct live_block *slot = blocks_claim(&heap->blocks, block->address);
    const bool is_new = slot->owner == 0;
    if (!is_new)
        take_block(heap, slot);
    slot->owner = owner_of(heap, path);
    slot->size =
        give(heap, slot->owner, (struct amount){saturate(block->size), 1}, block->ts).bytes;
    return is_new;
}

bool heap_free(struct heap *heap, const struct sink_block *block)
{
    struct live_block taken;
    if (!blocks_take(&heap->blocks, block->address, &taken))
        return false;
    take_block(heap, &taken);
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
    struct run run = {.owner = owner_of(heap, path)};
    run.amount = give(heap, run.owner, (struct amount){saturate(block->size), objects}, block->ts);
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

int64_t heap_release(struct heap *heap, int64_t ts)
{
    const int64_t count = heap->live.count;
    for (size_t at = 0; at < heap->blocks.capacity; at++)
        if (heap->blocks.slots[at].owner != 0)
            take_block(heap, &heap->blocks.slots[at]);
    blocks_free(&heap->blocks);
    for (; heap->runs.count > 0; heap->runs.count--)
        take(heap, ARRAY_LAST(&heap->runs)->owner, ARRAY_LAST(&heap->runs)->amount);
    plot(heap, ts);
    return count;
}

static bool is_empty(struct amount amount)
{
    return amount.bytes == 0 && amount.count == 0;
}

#define HEAP_CELLS(heap) cell_id((heap)->upid), cell_id((heap)->name)
#define AMOUNT_CELLS(amount) cell_integer((amount).bytes), cell_integer((amount).count)

static void write_heap(struct heap *heap, struct store *store)
{
    STORE_INSERT(store, "_heap", HEAP_CELLS(heap), cell_integer(heap->peak_ts),
                 AMOUNT_CELLS(heap->at_peak), AMOUNT_CELLS(heap->live));
    for (size_t index = 0; index < heap->owners.count; index++) {
        struct owner *owner = &heap->owners.items[index];
        note_peak(heap, owner);
        STORE_INSERT(store, "_heap_alloc", HEAP_CELLS(heap), cell_id(owner->path),
                     AMOUNT_CELLS(owner->allocated));
        if (!is_empty(owner->at_peak) || !is_empty(owner->live))
            STORE_INSERT(store, "_heap_path", HEAP_CELLS(heap), cell_id(owner->path),
                         AMOUNT_CELLS(owner->at_peak), AMOUNT_CELLS(owner->live));
    }
    for (size_t index = 0; index < heap->points.count; index++) {
        const struct point *point = &heap->points.items[index];
        STORE_INSERT(store, "_heap_point", HEAP_CELLS(heap), cell_integer(point->ts),
                     cell_integer(point->bytes), cell_integer(point->peak_bytes));
    }
}

void heaps_finish(struct heaps *heaps, struct store *store)
{
    for (size_t index = 0; index < heaps->all.count; index++) {
        struct heap *heap = heaps->all.items[index];
        if (heap->peak_number > 0)
            write_heap(heap, store);
        blocks_free(&heap->blocks);
        map_free(&heap->owners_by_path);
        ARRAY_FREE(&heap->owners);
        ARRAY_FREE(&heap->points);
        ARRAY_FREE(&heap->runs);
        free(heap);
    }
    ARRAY_FREE(&heaps->all);
    map_free(&heaps->by_process_and_name);
    for (size_t index = 0; index < heaps->usages.count; index++)
        free(heaps->usages.items[index]);
    ARRAY_FREE(&heaps->usages);
    map_free(&heaps->usage_by_process);
    heaps->latest = NULL;
}
