/* Charges allocations to spans, threads and heaps. */
#include "analyzer/sink/state.h"

#include "analyzer/base/saturate.h"
#include "analyzer/sink/memory/heap_state.h"

static struct heap *heap_of(const struct sink_track *track, uint32_t name)
{
    track->sink->input.has_allocations = true;
    return heaps_find(&track->sink->input.heaps, track->thread.upid, name);
}

/* Returns the call path that owns the bytes. */
static uint32_t charge(struct sink_track *track, const struct heap *heap, int64_t bytes,
                       int64_t count)
{
    struct allocation_totals *totals = &track->allocations;
    struct open_span *open = innermost(track);
    if (!heap_is_inner(heap)) {
        saturating_add(&totals->bytes, bytes);
        saturating_add(&totals->count, count);
        saturating_add(open != NULL ? &open->row.alloc_bytes : &totals->outside_bytes, bytes);
        saturating_add(open != NULL ? &open->row.alloc_count : &totals->outside_count, count);
    }
    return open != NULL ? open->place.path : 0;
}

static void count_frees(struct sink_track *track, const struct heap *heap, int64_t count)
{
    if (!heap_is_inner(heap))
        saturating_add(&track->allocations.frees, count);
}

/* `track` is NULL for a block from before the events. Returns the row's id, or 0. */
static int64_t add_row(struct sink *sink, struct sink_track *track, const struct heap *heap,
                       const struct sink_block *block, const struct sink_origin *origin)
{
    if (!sink->keeps_allocations)
        return 0;
    STORE_INSERT(sink->store, "_allocation", cell_id(++sink->last_allocation_id),
                 cell_id(track != NULL ? track->utid : 0),
                 cell_id(track != NULL ? sink_innermost_id(track) : 0),
                 cell_id(code_keep_stack(&sink->code, origin->stack)), cell_id(block->heap),
                 cell_integer(origin->is_sample),
                 cell_if(block->address != 0 || !origin->is_sample, (int64_t)block->address),
                 cell_integer(saturate(block->size)), cell_integer(origin->objects),
                 cell_if(track != NULL || sink->input.is_resumed, block->ts), cell_id(0),
                 cell_integer(heap_peak_count(heap)), cell_id(0), cell_id(0),
                 cell_if(track == NULL, heap_upid(heap)));
    return sink->last_allocation_id;
}

void sink_alloc_from(struct sink_track *track, const struct sink_block *block,
                     const struct sink_origin *origin)
{
    struct heap *heap = heap_of(track, block->heap);
    const struct heap_entry entry = {
        .path = charge(track, heap, saturate(block->size), origin->objects),
        .origin = *origin,
        .row = add_row(track->sink, track, heap, block, origin),
        .is_resumed = track->sink->input.is_resumed,
    };
    if (!heap_alloc(heap, block, &entry))
        track->allocations.repeated_addresses++;
    track->newest_heap = heap;
    track->newest_address = block->address;
}

void sink_alloc(struct sink_track *track, const struct sink_block *block)
{
    sink_alloc_from(track, block, &(struct sink_origin){.objects = 1});
}

void sink_earlier_sample(struct sink *sink, uint32_t upid, const struct sink_block *block,
                         const struct sink_origin *origin)
{
    struct heap *heap = heaps_find(&sink->input.heaps, upid, block->heap);
    const struct heap_entry entry = {.origin = *origin,
                                     .row = add_row(sink, NULL, heap, block, origin),
                                     .is_earlier = true,
                                     .is_resumed = sink->input.is_resumed};
    sink->input.has_allocations = true;
    heap_alloc(heap, block, &entry);
}

void sink_free(struct sink_track *track, const struct sink_block *block)
{
    struct heap *heap = heap_of(track, block->heap);
    const bool is_newest = track->newest_heap == heap && track->newest_address == block->address;
    if (is_newest)
        track->newest_heap = NULL;
    int64_t objects = 1;
    if (!heap_free(heap, block, is_newest, &objects))
        track->allocations.unmatched_frees++;
    count_frees(track, heap, objects);
}

void sink_alloc_bulk(struct sink_track *track, const struct sink_block *block, int64_t objects)
{
    struct heap *heap = heap_of(track, block->heap);
    track->newest_heap = NULL;
    heap_alloc_bulk(heap, charge(track, heap, saturate(block->size), objects), block, objects);
}

void sink_free_bulk(struct sink_track *track, const struct sink_block *block)
{
    struct heap *heap = heap_of(track, block->heap);
    int64_t objects = 0;
    if (!heap_free_bulk(heap, block, &objects))
        track->allocations.unmatched_frees++;
    count_frees(track, heap, objects);
}

void sink_release_heap(struct sink_track *track, int64_t ts, uint32_t heap)
{
    struct heap *released = heap_of(track, heap);
    count_frees(track, released, heap_release(released, ts));
}

void sink_inner_heap(struct sink *sink, uint32_t upid, uint32_t heap)
{
    heap_make_inner(heaps_find(&sink->input.heaps, upid, heap));
}

int64_t sink_forget_blocks(struct sink *sink, uint32_t upid, uint32_t heap, int64_t ts)
{
    int64_t bytes = 0;
    for (size_t index = 0; index < sink->input.heaps.all.count; index++) {
        struct heap *each = sink->input.heaps.all.items[index];
        if (each->upid != upid || (heap != SINK_EVERY_HEAP && each->name != heap))
            continue;
        const int64_t forgotten = heap_forget(each, ts);
        saturating_add(&bytes, heap_is_inner(each) ? 0 : forgotten);
        mappings_forget(each, ts);
    }
    return bytes;
}

void sink_miss_releases(struct sink *sink, uint32_t upid, uint32_t heap)
{
    heap_doubt_leaks(heaps_find(&sink->input.heaps, upid, heap));
    sink_limit_coverage(sink, COVERAGE_LOSSY);
}
