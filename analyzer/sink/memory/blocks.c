/* Linear probing. Removal closes the hole, so churn leaves no tombstones to search past. */
#include "analyzer/sink/memory/blocks.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16
};

/* Two rounds, because addresses come in strides that one multiplication can leave in clusters. */
static size_t home_of(const struct block_table *table, uint64_t address)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t hash = address * golden_ratio;
    hash = (hash ^ hash >> 32) * golden_ratio;
    return hash >> (64 - __builtin_ctzll(table->capacity));
}

static size_t find(const struct block_table *table, uint64_t address)
{
    size_t at = home_of(table, address);
    while (table->slots[at].owner != 0 && table->slots[at].address != address)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

static void grow(struct block_table *table)
{
    const struct block_table old = *table;
    table->capacity = old.capacity > 0 ? 2 * old.capacity : FIRST_CAPACITY;
    table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].owner != 0)
            table->slots[find(table, old.slots[at].address)] = old.slots[at];
    free(old.slots);
}

struct live_block *blocks_claim(struct block_table *table, uint64_t address)
{
    if (table->count >= table->capacity / 4 * 3)
        grow(table);
    struct live_block *slot = &table->slots[find(table, address)];
    table->count += slot->owner == 0;
    slot->address = address;
    return slot;
}

bool blocks_take(struct block_table *table, uint64_t address, struct live_block *taken)
{
    if (table->count == 0)
        return false;
    struct live_block *slots = table->slots;
    size_t hole = find(table, address);
    if (slots[hole].owner == 0)
        return false;
    *taken = slots[hole];
    const size_t mask = table->capacity - 1;
    for (size_t at = (hole + 1) & mask; slots[at].owner != 0; at = (at + 1) & mask) {
        if (((at - home_of(table, slots[at].address)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].owner = 0;
    table->count--;
    return true;
}

void blocks_free(struct block_table *table)
{
    free(table->slots);
    *table = (struct block_table){0};
}
