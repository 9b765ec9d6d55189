/* Growable arrays. A zeroed one is empty; growing moves the items. The macros take a pointer to
 * the array and evaluate it more than once. */
#ifndef ANALYZER_BASE_ARRAY_H
#define ANALYZER_BASE_ARRAY_H

#include <stdlib.h>

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* Makes room for `wanted` items in all. New room is zeroed. */
#define ARRAY_RESERVE(array, wanted)                                                        \
    ((wanted) > (array)->capacity                                                           \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity, (wanted), \
                                              sizeof(__typeof__(*(array)->items))))         \
         : (void)0)

/* Appends an item, which may be a compound literal. */
#define ARRAY_PUSH(array, ...)                        \
    do {                                              \
        ARRAY_RESERVE(array, (array)->count + 1);     \
        if ((array)->items == NULL)                   \
            __builtin_unreachable();                  \
        (array)->items[(array)->count] = __VA_ARGS__; \
        (array)->count++;                             \
    } while (0)

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])

#define ARRAY_FREE(array) \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#endif
