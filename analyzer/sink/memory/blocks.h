/* The live blocks of one heap, by address. A zeroed table is empty. */
#ifndef ANALYZER_SINK_MEMORY_BLOCKS_H
#define ANALYZER_SINK_MEMORY_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Packed, because a large program has tens of millions. */
struct __attribute__((packed, aligned(4))) live_block {
    uint64_t address;
    int64_t size;
    uint32_t owner; /* 0 in an empty slot */
};

struct block_table {
    struct live_block *slots;
    size_t capacity;
    size_t count;
};

/* The slot of `address`. If its owner is 0 it is new, and the caller must give it one. */
struct live_block *blocks_claim(struct block_table *table, uint64_t address);

/* False if the address is not live. */
bool blocks_take(struct block_table *table, uint64_t address, struct live_block *taken);

void blocks_free(struct block_table *table);

#endif
