/* What a process's heaps hold together, to explain its peak resident size. */
#ifndef ANALYZER_SINK_MEMORY_FOOTPRINT_H
#define ANALYZER_SINK_MEMORY_FOOTPRINT_H

#include "analyzer/base/saturate.h"
#include "analyzer/sink/sink.h"

enum footprint_part {
    FOOTPRINT_MALLOC,
    FOOTPRINT_MAPPED,
    FOOTPRINT_NAMED, /* the named heaps that do not come from malloc */
    FOOTPRINT_PARTS,
};

struct footprint {
    uint32_t upid;
    struct sink_resident resident; /* zeroed if there is nothing to explain */
    int64_t live[FOOTPRINT_PARTS];
    int64_t at_peak[FOOTPRINT_PARTS];
    int64_t peak;
};

static inline void footprint_add(struct footprint *footprint, enum footprint_part part,
                                 int64_t bytes)
{
    int64_t *live = footprint->live;
    if (bytes < 0) {
        live[part] = live[part] > -bytes ? live[part] + bytes : 0;
        return;
    }
    saturating_add(&live[part], bytes);
    /* Named heaps are taken to lie in the mappings, as far as those reach. */
    int64_t sum = live[FOOTPRINT_MAPPED] > live[FOOTPRINT_NAMED] ? live[FOOTPRINT_MAPPED]
                                                                 : live[FOOTPRINT_NAMED];
    saturating_add(&sum, live[FOOTPRINT_MALLOC]);
    if (sum <= footprint->peak)
        return;
    footprint->peak = sum;
    for (int each = 0; each < FOOTPRINT_PARTS; each++)
        footprint->at_peak[each] = live[each];
}

/* Writes the rows of `resident_part`. */
void footprint_write(const struct footprint *footprint, struct sink *sink);

#endif
