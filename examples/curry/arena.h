/* Memory that is released all at once, and growing lists inside it. */
#ifndef CURRY_ARENA_H
#define CURRY_ARENA_H

#include <passtrace.h>
#include <stddef.h>

typedef struct Arena {
    struct ArenaBlock *newest;
    passtrace_heap heap; /* where its blocks show in a trace; arenas may share one */
} Arena;

/* Zeroed. Exits if the system has no memory left. */
__attribute__((returns_nonnull)) void *arena_allocate(Arena *arena, size_t size);
char *arena_text(Arena *arena, const char *text, size_t length);
void arena_release(Arena *arena);

/* Bytes in blocks: all that the calling thread has taken, and what all arenas hold now. */
size_t arena_bytes_taken_here(void);
size_t arena_bytes_held(void);

#define NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))

#define LIST(type)               \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
    }

/* Returns `items`, or a larger copy if it is full. */
__attribute__((returns_nonnull)) void *arena_make_room(Arena *arena, void *items, size_t count,
                                                       size_t item_size);

/* The item is evaluated first, so it may itself append to the list. */
#define APPEND(arena, list, item)                                                             \
    __extension__({                                                                           \
        typedef __typeof__(*(list).items) Item;                                               \
        Item appended = (item);                                                               \
        (list).items =                                                                        \
            (Item *)arena_make_room(arena, (void *)(list).items, (list).count, sizeof(Item)); \
        (list).items[(list).count++] = appended;                                              \
    })

#endif
