#include "arena.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small blocks keep each pass's share of a profile close to what it really uses. */
enum {
    FIRST_BLOCK_SIZE = 256,
    USUAL_BLOCK_SIZE = 4096,
    ALIGNMENT = alignof(int64_t)
};

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t size;
    size_t used;
    alignas(ALIGNMENT) char bytes[];
} ArenaBlock;

static _Thread_local size_t bytes_taken_here;
static atomic_size_t bytes_held;

static void add_block(Arena *arena, size_t needed)
{
    size_t size = arena->newest == NULL ? FIRST_BLOCK_SIZE : USUAL_BLOCK_SIZE;
    if (size < needed)
        size = needed;
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + size);
    if (block == NULL) {
        fputs("curry: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    passtrace_heap_alloc(arena->heap, block->bytes, size);
    bytes_taken_here += size;
    bytes_held += size;
    block->older = arena->newest;
    block->size = size;
    arena->newest = block;
}

void *arena_allocate(Arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (arena->newest == NULL || arena->newest->size - arena->newest->used < size)
        add_block(arena, size);
    void *memory = arena->newest->bytes + arena->newest->used;
    arena->newest->used += size;
    return memory;
}

char *arena_text(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1), text, length);
}

void *arena_make_room(Arena *arena, void *items, size_t count, size_t item_size)
{
    /* A list's capacity is its count rounded up to a power of two. */
    if (count == 0)
        return arena_allocate(arena, item_size);
    if ((count & (count - 1)) != 0)
        return items;
    return memcpy(arena_allocate(arena, 2 * count * item_size), items, count * item_size);
}

void arena_release(Arena *arena)
{
    while (arena->newest != NULL) {
        ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        bytes_held -= block->size;
        free(block);
    }
}

size_t arena_bytes_taken_here(void)
{
    return bytes_taken_here;
}

size_t arena_bytes_held(void)
{
    return bytes_held;
}
