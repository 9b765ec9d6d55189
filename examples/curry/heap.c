#include "heap.h"

#include <passtrace.h>
#include <string.h>
#include <sys/mman.h>

/* A space is several times what a collection has to scan, so that collecting stays linear. */
enum {
    FIRST_SPACE_SIZE = 256 << 10,
    SPACE_PER_SCANNED_BYTE = 3
};

Heap heap_create(void)
{
    return (Heap){.traced = passtrace_heap_create("values", 0)};
}

/* An event for each object would cost more than the object, so they are reported in bulk. */
void heap_report(Heap *heap)
{
    if (heap->unreported_objects > 0)
        passtrace_heap_alloc_bulk(heap->traced, heap->unreported_bytes, heap->unreported_objects);
    heap->unreported_bytes = 0;
    heap->unreported_objects = 0;
}

static bool map_space(Space *space, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    *space = (Space){.start = start, .size = size};
    return true;
}

static void unmap_space(Space *space)
{
    if (space->start == NULL)
        return;
    munmap(space->start, space->size);
    *space = (Space){0};
}

static void move_values(Space *to, Value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_object(values[i]))
            continue;
        Object *old = values[i].object;
        if (old->kind != OBJECT_MOVED) {
            const size_t size = object_size(old->field_count);
            Object *copy = memcpy(space_take(to, size), old, size);
            old->kind = OBJECT_MOVED;
            old->fields[0].object = copy;
        }
        values[i] = old->fields[0];
    }
}

/* Cheney's algorithm: the copies are themselves the queue of objects still to scan. */
static void collect(Heap *heap, Value *roots, size_t root_count)
{
    heap_report(heap);
    passtrace_gc_begin(PASSTRACE_NAME("values"), "space is full", 0);
    Space to = heap->spare;
    to.used = 0;
    move_values(&to, roots, root_count);
    for (size_t scanned = 0; scanned < to.used;) {
        Object *object = (Object *)(to.start + scanned);
        move_values(&to, object->fields, object->field_count);
        scanned += object_size(object->field_count);
    }
    passtrace_heap_free_bulk(heap->traced, heap->current.used - to.used);
    heap->spare = heap->current;
    heap->current = to;
    heap->statistics.collections++;
    heap->statistics.copied_bytes += to.used;
    passtrace_gc_end();
    passtrace_level(PASSTRACE_NAME("surviving_bytes"), (int64_t)to.used);
}

static bool grow_space(Heap *heap, Space *space)
{
    PASSTRACE_SCOPE("grow heap");
    unmap_space(space);
    if (!map_space(space, heap->wanted_size))
        return false;
    heap->statistics.peak_size = heap->current.size + heap->spare.size;
    return true;
}

bool heap_make_room(Heap *heap, size_t needed, Value *roots, size_t root_count)
{
    if (heap->current.start == NULL) {
        heap->wanted_size = FIRST_SPACE_SIZE;
        if (!grow_space(heap, &heap->current))
            return false;
    }
    /* A second round moves into the larger space that the first one asked for. */
    while (heap->current.size - heap->current.used < needed) {
        if (heap->spare.size < heap->wanted_size && !grow_space(heap, &heap->spare))
            return false;
        collect(heap, roots, root_count);
        const size_t live = heap->current.used + needed;
        if (live > MAX_LIVE_BYTES)
            return false;
        while (heap->wanted_size < SPACE_PER_SCANNED_BYTE * (live + root_count * sizeof(Value)))
            heap->wanted_size *= 2;
    }
    return true;
}

void heap_release(Heap *heap)
{
    heap_report(heap);
    passtrace_heap_release(heap->traced);
    unmap_space(&heap->current);
    unmap_space(&heap->spare);
}
