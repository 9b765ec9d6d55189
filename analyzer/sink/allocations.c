/* Charges allocations to spans, threads and heaps. */
#include "analyzer/sink/state.h"

#include "analyzer/support/saturate.h"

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

void sink_alloc(struct sink_track *track, const struct sink_block *block)
{
    struct heap *heap = heap_of(track, block->heap);
    if (!heap_alloc(heap, charge(track, heap, saturate(block->size), 1), block))
        track->allocations.repeated_addresses++;
}

void sink_free(struct sink_track *track, const struct sink_block *block)
{
    struct heap *heap = heap_of(track, block->heap);
    count_frees(track, heap, 1);
    if (!heap_free(heap, block))
        track->allocations.unmatched_frees++;
}

void sink_alloc_bulk(struct sink_track *track, const struct sink_block *block, int64_t objects)
{
    struct heap *heap = heap_of(track, block->heap);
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
