/* Linear probing. Removal closes the hole, so churn leaves no tombstones to search past.
 *
 * A large table grows by a quarter, and is never less than 65% full when it has: 31 bytes a block.
 * Homes are in the order of hashes at any capacity, so the new table fills from its start while the
 * old one is given back, and the two are never resident together. */
#include "analyzer/sink/memory/blocks.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 16,
    LARGE_CAPACITY = 1 << 20,
    HUGE_PAGE = 2 << 20,
    SLOTS_MOVED_AT_ONCE = 1 << 16,
};

/* Two rounds, because addresses come in strides that one multiplication can leave in clusters. */
static size_t home_of(const struct block_table *table, uint64_t address)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t hash = address * golden_ratio;
    hash = (hash ^ hash >> 32) * golden_ratio;
    return (size_t)((unsigned __int128)hash * table->capacity >> 64);
}

static size_t after(const struct block_table *table, size_t at)
{
    return at + 1 < table->capacity ? at + 1 : 0;
}

static size_t distance(const struct block_table *table, size_t from, size_t to)
{
    return to >= from ? to - from : to + table->capacity - from;
}

static size_t find(const struct block_table *table, uint64_t address)
{
    size_t at = home_of(table, address);
    while (table->slots[at].owner != 0 && table->slots[at].address != address)
        at = after(table, at);
    return at;
}

/* For the whole huge pages among the first slots. If it fails, only memory or time is lost. */
static void advise(const struct block_table *table, size_t slots, int advice)
{
    const size_t skipped = -(uintptr_t)table->slots % HUGE_PAGE;
    const size_t size = slots * sizeof *table->slots;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)table->slots + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, advice);
}

static bool is_full(const struct block_table *table)
{
    return table->count >= table->capacity / 16 * (table->capacity < LARGE_CAPACITY ? 12 : 13);
}

static void grow(struct block_table *table)
{
    const struct block_table old = *table;
    const size_t added = old.capacity < LARGE_CAPACITY ? old.capacity : old.capacity / 4;
    table->capacity = old.capacity > 0 ? old.capacity + added : FIRST_CAPACITY;
    table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
    advise(table, table->capacity, MADV_HUGEPAGE);
    for (size_t at = 0; at < old.capacity; at++) {
        if (at % SLOTS_MOVED_AT_ONCE == 0)
            advise(&old, at, MADV_DONTNEED);
        if (old.slots[at].owner != 0)
            table->slots[find(table, old.slots[at].address)] = old.slots[at];
    }
    free(old.slots);
}

struct live_block *blocks_claim(struct block_table *table, uint64_t address)
{
    if (is_full(table))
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
    for (size_t at = after(table, hole); slots[at].owner != 0; at = after(table, at)) {
        if (distance(table, home_of(table, slots[at].address), at) >= distance(table, hole, at)) {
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
