/* Finds the recorded threads of a profile that has no tids, and numbers its threads from 1 as they
 * are made, as Rust does. */
#ifndef ANALYZER_READERS_JOIN_NUMBERED_H
#define ANALYZER_READERS_JOIN_NUMBERED_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

struct thread_life {
    int64_t id;
    int64_t first;
    int64_t last;
};

typedef ARRAY(struct thread_life) thread_life_list;

/* Adds to `tids`, by their ids, those that fit a thread of the recording at `path`. Their times are
 * on its clock. Sorts the list. Returns how much too late those times are shown to be. */
int64_t numbered_threads_match(thread_life_list *numbered, const char *path, struct map *tids);

#endif
