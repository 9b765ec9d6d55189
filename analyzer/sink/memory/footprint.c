#include "analyzer/sink/memory/footprint.h"

#include "analyzer/sink/state.h"

#include <string.h>
#include <sys/param.h>

void sink_resident(struct sink *sink, uint32_t upid, const struct sink_resident *resident)
{
    heaps_footprint(&sink->input.heaps, upid)->resident = *resident;
}

void footprint_write(const struct footprint *footprint, struct sink *sink)
{
    const int64_t *held = footprint->at_peak;
    const struct {
        const char *name;
        int64_t bytes;
    } parts[] = {
        {"files", footprint->resident.file_bytes},
        {"malloc", held[FOOTPRINT_MALLOC]},
        {MAPPED_HEAP, held[FOOTPRINT_MAPPED]},
        {"named heaps", held[FOOTPRINT_NAMED] - held[FOOTPRINT_MAPPED]},
        {UNEXPLAINED_PART, INT64_MAX},
    };
    int64_t left = footprint->resident.peak_bytes;
    if (left <= 0)
        return;
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        /* What was never touched is not resident, so a heap may hold more than is left. */
        const int64_t bytes = MIN(parts[index].bytes, left);
        if (bytes <= 0 && index + 1 < COUNT_OF(parts))
            continue;
        left -= bytes;
        STORE_INSERT(sink->store, "_resident_part", cell_id(footprint->upid),
                     cell_id(sink_name(sink, parts[index].name, strlen(parts[index].name))),
                     cell_integer(bytes));
    }
}
