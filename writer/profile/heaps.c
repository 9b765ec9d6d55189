#include "writer/profile/heaps.h"

#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/core/producer.h"

#include <errno.h>

enum {
    MAX_HEAPS = 4096
};
#define FROM_MALLOC_BIT ((passtrace_heap)1 << 31)

static passtrace_heap heaps[MAX_HEAPS];
static unsigned heap_count;

uint32_t heap_name(passtrace_heap heap)
{
    return heap & ~FROM_MALLOC_BIT;
}

static void define(passtrace_heap heap)
{
    const int64_t flags = (heap & FROM_MALLOC_BIT) != 0 ? HEAP_FROM_MALLOC : 0;
    struct record record = {.kind = RECORD_HEAP, .values = &flags, .value_count = 1};
    record.text = names_lookup(NULL, heap_name(heap), &record.text_size);
    definitions_append(&record);
}

void heaps_define_all(void)
{
    for (unsigned i = 0; i < heap_count; i++)
        define(heaps[i]);
}

/* Past the limit a heap works all the same, as one without flags. */
static passtrace_heap enter(passtrace_heap heap)
{
    for (unsigned i = 0; i < heap_count; i++) {
        if (heap_name(heaps[i]) == heap_name(heap))
            return heaps[i];
    }
    if (heap_count == MAX_HEAPS) {
        count_loss(LOSS_NAME_REFUSED, 1);
        return heap_name(heap);
    }
    heaps[heap_count++] = heap;
    define(heap);
    return heap;
}

passtrace_heap heap_create(const char *name, unsigned flags)
{
    const int saved_errno = errno;
    passtrace_heap heap = names_intern(name != NULL && *name != '\0' ? name : "heap");
    if (definitions_lock()) {
        heap = enter(heap | ((flags & PASSTRACE_HEAP_FROM_MALLOC) != 0 ? FROM_MALLOC_BIT : 0));
        definitions_unlock();
    }
    errno = saved_errno;
    return heap;
}

/* Each byte once: not if malloc, which the heap takes it from, is counted. */
static void count_for_passes(passtrace_heap heap, size_t bytes)
{
    if ((heap & FROM_MALLOC_BIT) == 0 || !atomic_load(&records_malloc))
        producer.allocated += bytes;
}

static void emit(passtrace_heap heap, enum record_kind kind, const int64_t *values, uint8_t count)
{
    const struct record record = {.kind = (uint8_t)kind, .values = values, .value_count = count};
    if (PASSTRACE_RECORDING())
        producer_emit(
            &(struct event){.tag = TAG_RECORD, .name = heap_name(heap), .record = &record});
}

void heap_alloc(passtrace_heap heap, const void *address, size_t size)
{
    if (address == NULL)
        return;
    count_for_passes(heap, size);
    if (PASSTRACE_RECORDING())
        producer_heap_alloc(heap_name(heap), (uintptr_t)address, size, 0);
}

void heap_free(passtrace_heap heap, const void *address)
{
    if (address != NULL && PASSTRACE_RECORDING())
        producer_free(heap_name(heap), (uintptr_t)address);
}

void heap_alloc_bulk(passtrace_heap heap, size_t bytes, size_t objects)
{
    count_for_passes(heap, bytes);
    emit(heap, RECORD_BULK_ALLOC, (const int64_t[]){(int64_t)bytes, (int64_t)objects}, 2);
}

void heap_free_bulk(passtrace_heap heap, size_t bytes)
{
    emit(heap, RECORD_BULK_FREE, (const int64_t[]){(int64_t)bytes}, 1);
}

void heap_release(passtrace_heap heap)
{
    emit(heap, RECORD_HEAP_RELEASE, NULL, 0);
}
