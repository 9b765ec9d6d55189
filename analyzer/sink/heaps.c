#include "analyzer/sink/heaps.h"

#include "analyzer/sink/blocks.h"
#include "analyzer/support/memory.h"
#include "analyzer/support/saturate.h"

/* spec/sql.md states these. */
enum {
    MAX_POINTS = 1000,
    FIRST_INTERVAL_BITS = 20,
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
    struct block_table blocks;
    ARRAY(struct owner) owners; /* by a block's owner minus one */
    struct map owners_by_path;
    struct amount live;
    struct amount at_peak;
    int64_t peak_ts;
    uint64_t peak_number; /* 0 before the first allocation */
    ARRAY(struct point) points;
    unsigned interval_bits;
};

static struct heap *heap_of(struct heaps *heaps, uint32_t upid, uint32_t name)
{
    if (heaps->latest != NULL && heaps->latest->upid == upid && heaps->latest->name == name)
        return heaps->latest;
    const uint64_t key = map_pair(upid, name);
    if (map_add(&heaps->by_process_and_name, key, heaps->all.count + 1)) {
        struct heap *heap = memory_zeroed(1, sizeof *heap);
        *heap = (struct heap){.upid = upid, .name = name, .interval_bits = FIRST_INTERVAL_BITS};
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

/* `sign` is 1 for a block that comes, and -1 for one that goes. */
static void charge(struct heap *heap, const struct live_block *block, int64_t sign)
{
    struct owner *owner = &heap->owners.items[block->owner - 1];
    note_peak(heap, owner);
    owner->live.bytes += sign * block->size;
    owner->live.count += sign;
    heap->live.bytes += sign * block->size;
    heap->live.count += sign;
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

bool heaps_alloc(struct heaps *heaps, uint32_t upid, uint32_t path, const struct sink_block *block)
{
    struct heap *heap = heap_of(heaps, upid, block->heap);
    struct live_block *slot = blocks_claim(&heap->blocks, block->address);
    const bool is_new = slot->owner == 0;
    if (!is_new)
        charge(heap, slot, -1);
    const int64_t size = saturate(block->size);
    const int64_t room = INT64_MAX - heap->live.bytes;
    slot->size = size < room ? size : room;
    slot->owner = owner_of(heap, path);
    charge(heap, slot, 1);
    if (heap->live.bytes > heap->at_peak.bytes || heap->peak_number == 0) {
        heap->at_peak = heap->live;
        heap->peak_ts = block->ts;
        heap->peak_number++;
    }
    plot(heap, block->ts);
    return is_new;
}

bool heaps_release(struct heaps *heaps, uint32_t upid, const struct sink_block *block)
{
    struct heap *heap = heap_of(heaps, upid, block->heap);
    struct live_block taken;
    if (!blocks_take(&heap->blocks, block->address, &taken))
        return false;
    charge(heap, &taken, -1);
    plot(heap, block->ts);
    return true;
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
        if (owner->at_peak.count > 0 || owner->live.count > 0)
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
        free(heap);
    }
    ARRAY_FREE(&heaps->all);
    map_free(&heaps->by_process_and_name);
    heaps->latest = NULL;
}
