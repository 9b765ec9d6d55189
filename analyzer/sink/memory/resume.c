/* What is live when a recording's events go on, after a stretch of which nothing is known. */
#include "analyzer/sink/memory/heap_state.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/sink/state.h"

/* To the index plus one. */
static struct map index_by_address(const struct heap *heap, const struct sink_live_sample *samples,
                                   size_t count)
{
    struct map indexes = {0};
    for (size_t index = 0; index < count; index++)
        if (samples[index].block.heap == heap->name)
            map_add(&indexes, samples[index].block.address, index + 1);
    return indexes;
}

static bool is_same(const struct heap *heap, const struct live_block *block,
                    const struct sink_live_sample *sample)
{
    return block->size == saturate(sample->block.size) &&
           heap->owners.items[block->owner - 1].stack == sample->origin.stack;
}

/* The others may have been freed unseen, and must not pass for leaks. */
static void keep_listed(struct heap *heap, int64_t ts, const struct sink_live_sample *samples,
                        size_t count, bool *is_live)
{
    /* Only samples are listed, so nothing says whether any other block has gone. */
    heap_forget(heap, ts);
    struct map indexes = index_by_address(heap, samples, count);
    ARRAY(uint64_t) gone = {0};
    for (size_t at = 0; at < heap->blocks.capacity; at++) {
        const struct live_block *block = &heap->blocks.slots[at];
        const uint64_t number = block->owner != 0 ? map_get(&indexes, block->address) : 0;
        if (number != 0 && is_same(heap, block, &samples[number - 1]))
            is_live[number - 1] = true;
        else if (block->owner != 0)
            ARRAY_PUSH(&gone, block->address);
    }
    int64_t objects = 0;
    for (size_t index = 0; index < gone.count; index++)
        heap_free(heap, &(struct sink_block){.ts = ts, .address = gone.items[index]}, false,
                  &objects);
    mappings_forget(heap, ts);
    ARRAY_FREE(&gone);
    map_free(&indexes);
}

void sink_resume_heaps(struct sink *sink, uint32_t upid, int64_t ts,
                       const struct sink_live_sample *samples, size_t count)
{
    const struct heaps *heaps = &sink->input.heaps;
    bool *is_live = memory_zeroed(count + 1, sizeof *is_live);
    for (size_t index = 0; index < heaps->all.count; index++)
        if (heaps->all.items[index]->upid == upid)
            keep_listed(heaps->all.items[index], ts, samples, count, is_live);
    sink->input.is_resumed = true;
    for (size_t index = 0; index < count; index++)
        if (!is_live[index])
            sink_earlier_sample(sink, upid, &samples[index].block, &samples[index].origin);
    free(is_live);
}
