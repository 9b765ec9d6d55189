/* An array that is mapped as it grows, in pieces that double. Items start zeroed and never move. */
#ifndef WRITER_STACKS_SHELF_H
#define WRITER_STACKS_SHELF_H

#include "format/buffer.h"

enum {
    SHELF_FIRST_ITEMS = 256,
    SHELF_PIECES = 25, /* enough for any index */
};

/* Starts zeroed. Its users share a lock. */
struct shelf {
    char *pieces[SHELF_PIECES];
};

/* NULL for lack of memory, which cannot be once that index was reached. */
static inline void *shelf_item(struct shelf *shelf, uint32_t index, size_t item_size)
{
    const int piece = 31 - __builtin_clz(index / SHELF_FIRST_ITEMS + 1);
    const size_t items = (size_t)SHELF_FIRST_ITEMS << piece;
    if (shelf->pieces[piece] == NULL)
        shelf->pieces[piece] = pages_map(items * item_size);
    if (shelf->pieces[piece] == NULL)
        return NULL;
    return shelf->pieces[piece] + (index - (items - SHELF_FIRST_ITEMS)) * item_size;
}

#endif
