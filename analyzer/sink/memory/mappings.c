/* Follows what mmap and its relatives do to ranges of addresses. spec/sql.md states the rules. */
#include "analyzer/sink/memory/mappings.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/memory/heap_state.h"
#include "analyzer/sink/state.h"
#include "format/record.h"

#include <search.h>
#include <sys/param.h>

/* From this size on, a mapping without swap space is address space for later, not memory. */
#define SPARSE_BYTES ((uint64_t)256 << 20)
/* No address is higher, so no sum of ranges overflows. */
#define ADDRESS_LIMIT ((uint64_t)1 << 62)

struct range {
    uint64_t start;
    uint64_t end;
    uint32_t owner; /* 0 for a reservation, which counts for nothing */
    unsigned flags; /* enum mapping_flag */
};

typedef ARRAY(struct range) range_list;

/* One call of the program. */
struct change {
    struct heap *heap;
    int64_t ts;
    uint32_t path;
    uint32_t stack;
};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static void insert(struct heap *heap, struct range range)
{
    if (range.start >= range.end)
        return;
    struct range *kept = memory_zeroed(1, sizeof *kept);
    *kept = range;
    memory_checked(tsearch(kept, &heap->mappings.tree, compare_ranges));
}

/* NULL if none overlaps. */
static struct range *find(struct heap *heap, struct range range)
{
    struct range *const *found = tfind(&range, &heap->mappings.tree, compare_ranges);
    return found != NULL ? *found : NULL;
}

/* Takes the ranges that overlap out of the tree, whole. */
static range_list lift(struct heap *heap, struct range range)
{
    range_list lifted = {0};
    for (struct range *found; range.start < range.end && (found = find(heap, range)) != NULL;) {
        ARRAY_PUSH(&lifted, *found);
        tdelete(found, &heap->mappings.tree, compare_ranges);
        free(found);
    }
    return lifted;
}

/* Shared pages are resident as a file's are. */
static void count_private(struct heap *heap, struct range range, int64_t sign)
{
    if ((range.flags & MAPPING_SHARED) == 0)
        footprint_add(heap->footprint, FOOTPRINT_MAPPED, sign * (int64_t)(range.end - range.start));
}

static void add(const struct change *change, struct range range)
{
    const uint64_t size = range.end - range.start;
    const bool is_sparse = (range.flags & MAPPING_NO_RESERVE) != 0 && size >= SPARSE_BYTES;
    range.owner = 0;
    if (size > 0 && (range.flags & MAPPING_NO_ACCESS) == 0 && !is_sparse) {
        range.owner =
            heap_add_range(change->heap, change->path, change->stack, (int64_t)size, change->ts);
        count_private(change->heap, range, 1);
    }
    insert(change->heap, range);
}

/* Puts back what of a lifted range lies outside `hole`, and returns the rest. */
static struct range cut(const struct change *change, struct range whole, struct range hole)
{
    const struct range part = {MAX(whole.start, hole.start), MIN(whole.end, hole.end), whole.owner,
                               whole.flags};
    insert(change->heap, (struct range){whole.start, part.start, whole.owner, whole.flags});
    insert(change->heap, (struct range){part.end, whole.end, whole.owner, whole.flags});
    if (whole.owner != 0) {
        const int pieces_left = (whole.start < part.start) + (part.end < whole.end);
        heap_cut_range(change->heap, whole.owner,
                       (struct amount){(int64_t)(part.end - part.start), 1 - pieces_left},
                       change->ts);
        count_private(change->heap, part, -1);
    }
    return part;
}

static void unmap(const struct change *change, struct range hole)
{
    range_list lifted = lift(change->heap, hole);
    for (size_t index = 0; index < lifted.count; index++)
        cut(change, lifted.items[index], hole);
    ARRAY_FREE(&lifted);
}

static void protect(const struct change *change, struct range range)
{
    const unsigned no_access = range.flags & MAPPING_NO_ACCESS;
    range_list lifted = lift(change->heap, range);
    for (size_t index = 0; index < lifted.count; index++) {
        const struct range whole = lifted.items[index];
        if ((whole.flags & MAPPING_NO_ACCESS) == no_access) {
            insert(change->heap, whole);
            continue;
        }
        struct range part = cut(change, whole, range);
        part.flags ^= MAPPING_NO_ACCESS;
        add(change, part);
    }
    ARRAY_FREE(&lifted);
}

static void move_from(const struct change *change, struct sink_track *track, struct range range)
{
    const struct range *source =
        find(change->heap, (struct range){.start = range.start, .end = range.start + 1});
    /* With no old size, mremap gives a second view of the same shared pages. */
    track->is_moving_mapping = source != NULL && range.start < range.end;
    track->moving_flags = source != NULL ? source->flags : 0;
    if ((range.flags & MAPPING_STAYS) == 0)
        unmap(change, range);
}

static void move_to(const struct change *change, struct sink_track *track, struct range range)
{
    unmap(change, range);
    range.flags = track->moving_flags;
    if (track->is_moving_mapping)
        add(change, range);
    track->is_moving_mapping = false;
}

void sink_mapping(struct sink_track *track, const struct sink_block *block,
                  const struct sink_mapping *mapping)
{
    if (block->address >= ADDRESS_LIMIT || block->size > ADDRESS_LIMIT - block->address)
        return;
    const struct open_span *open = innermost(track);
    const struct change change = {
        .heap = heaps_find(&track->sink->input.heaps, track->thread.upid, block->heap),
        .ts = block->ts,
        .path = open != NULL ? open->place.path : 0,
        .stack = mapping->stack,
    };
    const struct range range = {block->address, block->address + block->size, 0, mapping->flags};
    heap_make_inner(change.heap);
    switch (mapping->change) {
    case MAPPING_MAP:
        unmap(&change, range);
        add(&change, range);
        break;
    case MAPPING_UNMAP:
        unmap(&change, range);
        break;
    case MAPPING_PROTECT:
        protect(&change, range);
        break;
    case MAPPING_MOVE_FROM:
        move_from(&change, track, range);
        break;
    case MAPPING_MOVE_TO:
        move_to(&change, track, range);
        break;
    default:
        break;
    }
}

void mappings_forget(struct heap *heap, int64_t ts)
{
    unmap(&(struct change){.heap = heap, .ts = ts}, (struct range){.end = ADDRESS_LIMIT});
}

void mappings_free(struct mappings *mappings)
{
    tdestroy(mappings->tree, free);
    mappings->tree = NULL;
}
