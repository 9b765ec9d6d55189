/* Growing arrays for the reader, which reports a lack of memory instead of exiting. */
#ifndef FORMAT_READ_LIST_H
#define FORMAT_READ_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* `items` is the address of the array's pointer. */
bool list_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define LIST_RESERVE(list, wanted)  \
    ((wanted) <= (list).capacity || \
     list_reserve(&(list).items, &(list).capacity, wanted, sizeof(__typeof__((list).items[0]))))

/* False if there is no memory. */
#define LIST_ADD(list, ...) \
    (LIST_RESERVE(list, (list).count + 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))

#endif
