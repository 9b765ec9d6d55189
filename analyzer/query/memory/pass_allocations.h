/* Span names ranked by what they themselves allocated in one heap, as a code ranking. */
#ifndef ANALYZER_QUERY_MEMORY_PASS_ALLOCATIONS_H
#define ANALYZER_QUERY_MEMORY_PASS_ALLOCATIONS_H

#include "analyzer/query/code/ranking.h"

#define OUTSIDE_ANY_SPAN "(outside any span)"

/* An entry's one frame has the name as its `function`. Most bytes first; free it whatever the
 * result. Another tool's profile has no heaps, and gives only bytes and counts. */
bool pass_allocations_load(sqlite3 *db, const char *heap, struct code_ranking *ranking,
                           struct error *error);

#endif
