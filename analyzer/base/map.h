/* A hash map from any 64-bit key to a value that is not 0. A zeroed map is empty. */
#ifndef ANALYZER_BASE_MAP_H
#define ANALYZER_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* 0 if the key is absent. */
uint64_t map_get(const struct map *map, uint64_t key);

/* False, and nothing changes, if the key is present. */
bool map_add(struct map *map, uint64_t key, uint64_t value);

/* The key's value, which is `value` if the key was absent. */
uint64_t map_get_or_add(struct map *map, uint64_t key, uint64_t value);

void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

#endif
