/* One version of a database whose pages lie anywhere in a file that it shares with others. It never
 * writes over a page of a version that is pinned, so making a version costs only what changes. */
#ifndef ANALYZER_DB_PAGE_MAP_H
#define ANALYZER_DB_PAGE_MAP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    DATABASE_PAGE_SIZE = 16384
};

/* Empty, and held once. NULL may be held and released too. */
struct page_map *page_map_create(void);
struct page_map *page_map_hold(struct page_map *map);
void page_map_release(struct page_map *map);

/* From now on it keeps these versions, and no others, as they are. One may be its own present
 * state, and any may be NULL. */
void page_map_pin(struct page_map *map, struct page_map *const *versions, size_t count);

/* As pread() and pwrite(), within one page. The first write to a page must be all of it. */
ssize_t page_map_read(const struct page_map *map, int descriptor, void *bytes, size_t size,
                      int64_t offset);
ssize_t page_map_write(struct page_map *map, int descriptor, const void *bytes, size_t size,
                       int64_t offset);

int64_t page_map_size(const struct page_map *map);
void page_map_cut(struct page_map *map, int64_t size);

/* For another process: the map from `offset` to the end of a file. They fail with errno. */
bool page_map_save(const struct page_map *map, int descriptor, off_t offset);
struct page_map *page_map_load(int descriptor, off_t offset);

#endif
