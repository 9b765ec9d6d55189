/* Linear probing, at most half full. Removal shifts entries back, so there are no tombstones. */
#include "analyzer/base/map.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

struct map_slot {
    uint64_t key;
    uint64_t value;
};

static size_t home_of(const struct map *map, uint64_t key)
{
    const unsigned __int128 product = (unsigned __int128)(key ^ key >> 29) * 0x9e3779b97f4a7c15U;
    return (size_t)(product >> 64 ^ product >> 32) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static inline struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t index = home_of(map, key);
    while (map->slots[index].value != 0 && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static void grow(struct map *map)
{
    const struct map old = *map;
    map->capacity = old.capacity > 0 ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t index = 0; index < old.capacity; index++)
        if (old.slots[index].value != 0)
            *find(map, old.slots[index].key) = old.slots[index];
    free(old.slots);
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count > 0 ? find(map, key)->value : 0;
}

bool map_add(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count >= map->capacity / 2)
        grow(map);
    struct map_slot *slot = find(map, key);
    if (slot->value != 0)
        return false;
    *slot = (struct map_slot){key, value};
    map->count++;
    return true;
}

uint64_t map_get_or_add(struct map *map, uint64_t key, uint64_t value)
{
    const uint64_t known = map_get(map, key);
    if (known == 0)
        map_add(map, key, value);
    return known != 0 ? known : value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (map->count == 0)
        return;
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key) - map->slots);
    if (map->slots[hole].value == 0)
        return;
    for (size_t next = (hole + 1) & mask; map->slots[next].value != 0; next = (next + 1) & mask) {
        const size_t displacement = (next - home_of(map, map->slots[next].key)) & mask;
        if (displacement >= ((next - hole) & mask)) {
            map->slots[hole] = map->slots[next];
            hole = next;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
