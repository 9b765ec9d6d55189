#include "analyzer/db/page_map.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum slot_state {
    SLOT_FREE,
    SLOT_OWN,
    SLOT_PINNED,
};

/* A slot is a page's place in the file, from 1. */
struct page_map {
    atomic_uint holders;
    ARRAY(uint32_t) slots; /* by page; 0 for one that was never written */
    ARRAY(uint8_t) states; /* by slot; free past its count */
    uint32_t last_taken;   /* no slot up to it is free */
};

struct page_map *page_map_create(void)
{
    return page_map_hold(memory_zeroed(1, sizeof(struct page_map)));
}

struct page_map *page_map_hold(struct page_map *map)
{
    if (map != NULL)
        map->holders++;
    return map;
}

void page_map_release(struct page_map *map)
{
    if (map == NULL || --map->holders > 0)
        return;
    ARRAY_FREE(&map->slots);
    ARRAY_FREE(&map->states);
    free(map);
}

static enum slot_state state_of(const struct page_map *map, uint32_t slot)
{
    return slot < map->states.count ? map->states.items[slot] : SLOT_FREE;
}

static void set_state(struct page_map *map, uint32_t slot, enum slot_state state)
{
    while (map->states.count <= slot)
        ARRAY_PUSH(&map->states, SLOT_FREE);
    map->states.items[slot] = (uint8_t)state;
}

static void mark_slots(struct page_map *map, const struct page_map *version, enum slot_state state)
{
    for (size_t page = 0; version != NULL && page < version->slots.count; page++)
        set_state(map, version->slots.items[page], state);
}

void page_map_pin(struct page_map *map, struct page_map *const *versions, size_t count)
{
    map->states.count = map->last_taken = 0;
    mark_slots(map, map, SLOT_OWN);
    for (size_t index = 0; index < count; index++)
        mark_slots(map, versions[index], SLOT_PINNED);
}

static off_t place_of(uint32_t slot, int64_t offset)
{
    return (off_t)(slot - 1) * DATABASE_PAGE_SIZE + offset % DATABASE_PAGE_SIZE;
}

static size_t within_page(size_t size, int64_t offset)
{
    return MIN(size, (size_t)(DATABASE_PAGE_SIZE - offset % DATABASE_PAGE_SIZE));
}

ssize_t page_map_read(const struct page_map *map, int descriptor, void *bytes, size_t size,
                      int64_t offset)
{
    const size_t page = (size_t)offset / DATABASE_PAGE_SIZE;
    if (page >= map->slots.count || map->slots.items[page] == 0)
        return 0;
    return TEMP_FAILURE_RETRY(pread(descriptor, bytes, within_page(size, offset),
                                    place_of(map->slots.items[page], offset)));
}

ssize_t page_map_write(struct page_map *map, int descriptor, const void *bytes, size_t size,
                       int64_t offset)
{
    const size_t page = (size_t)offset / DATABASE_PAGE_SIZE;
    while (map->slots.count <= page)
        ARRAY_PUSH(&map->slots, 0);
    uint32_t *slot = &map->slots.items[page];
    size = within_page(size, offset);
    if (*slot == 0 || state_of(map, *slot) == SLOT_PINNED) {
        if (size != DATABASE_PAGE_SIZE) {
            errno = EINVAL;
            return -1;
        }
        do
            *slot = ++map->last_taken;
        while (state_of(map, *slot) != SLOT_FREE);
        set_state(map, *slot, SLOT_OWN);
    }
    return TEMP_FAILURE_RETRY(pwrite(descriptor, bytes, size, place_of(*slot, offset)));
}

int64_t page_map_size(const struct page_map *map)
{
    return (int64_t)map->slots.count * DATABASE_PAGE_SIZE;
}

void page_map_cut(struct page_map *map, int64_t size)
{
    map->slots.count = MIN(map->slots.count, (size_t)size / DATABASE_PAGE_SIZE);
}

bool page_map_save(const struct page_map *map, int descriptor, off_t offset)
{
    const size_t size = map->slots.count * sizeof *map->slots.items;
    return ftruncate(descriptor, offset + (off_t)size) == 0 &&
           pwrite(descriptor, map->slots.items, size, offset) == (ssize_t)size;
}

struct page_map *page_map_load(int descriptor, off_t offset)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return NULL;
    struct page_map *map = page_map_create();
    const size_t size = (size_t)MAX(status.st_size - offset, 0);
    ARRAY_RESERVE(&map->slots, size / sizeof *map->slots.items + 1);
    map->slots.count = size / sizeof *map->slots.items;
    if (pread(descriptor, map->slots.items, size, offset) == (ssize_t)size)
        return map;
    page_map_release(map);
    return NULL;
}
