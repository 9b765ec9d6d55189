/* Figures that change over time, thinned to what a chart can show. No peak is lost. */
#ifndef ANALYZER_QUERY_MEMORY_SERIES_H
#define ANALYZER_QUERY_MEMORY_SERIES_H

#include "analyzer/base/array.h"
#include "analyzer/base/stretches.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

enum series_kind {
    SERIES_HEAP,     /* a heap's live bytes */
    SERIES_RESIDENT, /* a process's resident size, if it had more than one heartbeat */
    SERIES_LEVEL,    /* needs a database that keeps spans */
    SERIES_ACTIVITY, /* what else the heartbeats tell, if they are many or outlive the events */
};

/* Stands for the changes in a thousandth of the process's life. */
struct series_point {
    int64_t ts, value; /* of the last */
    int64_t high;
};

struct series {
    enum series_kind kind;
    char *name;
    char *process; /* its name and pid; NULL if the input has only one */
    bool estimated;
    bool died;
    int64_t origin;       /* the process's start, from which times are told */
    int64_t begin, end;   /* of the process or its window, widened to hold every point */
    int64_t window_start; /* QUERY_UNKNOWN if nothing was rotated away */
    stretch_set unknown;  /* in which events are missing */
    int64_t peak, peak_ts;
    int64_t least, last;
    int64_t changes;
    ARRAY(struct series_point) points; /* by time; never empty */
};

typedef ARRAY(struct series) series_list;

/* Appends those of a kind, the highest peak first. Free the list even after a failure. */
bool series_load(sqlite3 *db, enum series_kind kind, series_list *list, struct error *error);
/* Those of the heap of mappings come after the other heaps'. */
bool series_is_mapped(const struct series *series);
void series_free(series_list *list);

#endif
