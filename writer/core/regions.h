/* The host's mappings of the ring file, which its drain makes longer on request.
 *
 * A host keeps no descriptor of that file, and may have lost the right to open it. So it keeps the
 * page after the last region mapped, and grows that mapping into the next region. A drain thread
 * lends its own mappings instead. */
#ifndef WRITER_CORE_REGIONS_H
#define WRITER_CORE_REGIONS_H

#include "writer/core/recording.h"

/* A recording begins, whose lanes will serve that generation. */
void regions_begin(uint32_t generation);

/* Maps a collector's ring file, of `size` bytes so far. 0 or -errno. */
int regions_map_file(int descriptor, size_t size);

/* For a drain thread: puts the file's next region into use. False if it has no use. */
bool regions_adopt(struct region region, void *mapping);

/* Maps what a collector has added. False if the address space has no room for it. */
bool regions_catch_up(void);

/* The largest ring that leaves the host nearly all of a limited address space; 0 without a limit.
 */
uint64_t regions_affordable_words(void);

/* The host has locked all its memory, or will lock what it maps: the rings are not to count. */
void regions_unlock(void);

/* Asks for `count` regions of that kind in all, without waiting. */
void regions_ask(enum region_kind kind, uint32_t count);

/* A segment of the log or of the samples, for which it waits up to a second; else NULL. */
void *regions_segment(enum region_kind kind, uint32_t number);

/* Lets go of the file, and unmaps all that no thread can be writing to. */
void regions_end(void);

#endif
