/* Named heaps. A heap is its name, with its flag in the top bit. */
#ifndef WRITER_PROFILE_HEAPS_H
#define WRITER_PROFILE_HEAPS_H

#include "writer/passtrace.h"

passtrace_heap heap_create(const char *name, unsigned flags);
uint32_t heap_name(passtrace_heap heap);
void heap_alloc(passtrace_heap heap, const void *address, size_t size);
void heap_free(passtrace_heap heap, const void *address);
void heap_alloc_bulk(passtrace_heap heap, size_t bytes, size_t objects);
void heap_free_bulk(passtrace_heap heap, size_t bytes);
void heap_release(passtrace_heap heap);

/* With the definitions' lock held. */
void heaps_define_all(void);

#endif
