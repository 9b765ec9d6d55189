#include "format/encode/zstd_memory.h"

#include "format/buffer.h"

/* A compressor has two blocks and seldom replaces them, so each is a mapping of its own. */
struct header {
    _Alignas(max_align_t) size_t mapped_size;
};

void *zstd_memory_malloc(size_t size)
{
    if (__builtin_add_overflow(size, sizeof(struct header), &size))
        return NULL;
    struct header *header = pages_map(size);
    if (header == NULL)
        return NULL;
    header->mapped_size = size;
    return header + 1;
}

void *zstd_memory_calloc(size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : zstd_memory_malloc(size);
}

void zstd_memory_free(void *block)
{
    if (block == NULL)
        return;
    struct header *header = (struct header *)block - 1;
    pages_unmap(header, header->mapped_size);
}
