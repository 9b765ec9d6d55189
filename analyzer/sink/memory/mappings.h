/* The anonymous ranges of one process's address space, which make its heap of mappings. A zeroed
 * set is empty. */
#ifndef ANALYZER_SINK_MEMORY_MAPPINGS_H
#define ANALYZER_SINK_MEMORY_MAPPINGS_H

#include <stdint.h>

struct heap;

struct mappings {
    void *tree; /* for tsearch, of ranges that do not overlap */
};

/* As if all were unmapped. */
void mappings_forget(struct heap *heap, int64_t ts);

void mappings_free(struct mappings *mappings);

#endif
