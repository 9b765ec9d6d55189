/* A heap of two spaces, with bump allocation and a copying collector. */
#ifndef CURRY_HEAP_H
#define CURRY_HEAP_H

#include "value.h"

#include <passtrace.h>
#include <stddef.h>

enum {
    MAX_LIVE_BYTES = 64 << 20
};

typedef struct Space {
    char *start;
    size_t size;
    size_t used;
} Space;

typedef struct HeapStatistics {
    uint64_t allocated_bytes;
    uint64_t collections;
    uint64_t copied_bytes;
    size_t peak_size; /* of both spaces together */
} HeapStatistics;

typedef struct Heap {
    Space current;
    Space spare;
    size_t wanted_size; /* of a space */
    HeapStatistics statistics;
    passtrace_heap traced;
    size_t unreported_bytes;
    size_t unreported_objects;
} Heap;

Heap heap_create(void);

/* Charges the objects made since the last call to the innermost span. */
void heap_report(Heap *heap);

/* Makes room for `needed` bytes, moving all that the roots reach. False if memory has run out. */
bool heap_make_room(Heap *heap, size_t needed, Value *roots, size_t root_count);
void heap_release(Heap *heap);

static inline size_t object_size(size_t field_count)
{
    return sizeof(Object) + field_count * sizeof(Value);
}

static inline Object *space_take(Space *space, size_t size)
{
    Object *object = (Object *)(space->start + space->used);
    space->used += size;
    return object;
}

/* May collect. The caller fills in the fields. NULL if memory has run out. */
static inline Object *heap_allocate(Heap *heap, ObjectKind kind, size_t field_count, Value *roots,
                                    size_t root_count)
{
    const size_t size = object_size(field_count);
    if (heap->current.size - heap->current.used < size &&
        !heap_make_room(heap, size, roots, root_count))
        return NULL;
    heap->statistics.allocated_bytes += size;
    heap->unreported_bytes += size;
    heap->unreported_objects++;
    Object *object = space_take(&heap->current, size);
    object->kind = kind;
    object->field_count = (uint32_t)field_count;
    return object;
}

#endif
