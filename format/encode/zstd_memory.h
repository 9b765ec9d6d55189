/* The memory of the writer's own copy of zstd, whose calls of malloc, calloc and free the Makefile
 * renames to these. The host's allocator may be locked, broken, or not made for threads. */
#ifndef FORMAT_ENCODE_ZSTD_MEMORY_H
#define FORMAT_ENCODE_ZSTD_MEMORY_H

#include <stddef.h>

void *zstd_memory_malloc(size_t size);
void *zstd_memory_calloc(size_t count, size_t size);
void zstd_memory_free(void *block);

#endif
