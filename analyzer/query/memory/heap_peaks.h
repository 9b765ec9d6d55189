/* Each heap's peak, and who owned it. */
#ifndef ANALYZER_QUERY_MEMORY_HEAP_PEAKS_H
#define ANALYZER_QUERY_MEMORY_HEAP_PEAKS_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

/* Of the process in which the heap of this name was fullest. */
struct heap_peak {
    char *heap;
    int64_t peak_bytes;
    int64_t end_bytes;
    char *owner; /* the span whose call path held most at the peak; NULL outside any */
    int64_t owner_bytes;
};

typedef ARRAY(struct heap_peak) heap_peak_list;

/* The highest first. Free the list even after a failure. */
bool heap_peaks_load(sqlite3 *db, heap_peak_list *peaks, struct error *error);
void heap_peaks_free(heap_peak_list *peaks);

#endif
