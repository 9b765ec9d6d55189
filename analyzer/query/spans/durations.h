/* How long the spans of one name took. */
#ifndef ANALYZER_QUERY_SPANS_DURATIONS_H
#define ANALYZER_QUERY_SPANS_DURATIONS_H

#include "analyzer/base/array.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

struct duration_bucket {
    int64_t min_dur, max_dur;
    int64_t calls;
};

struct slow_call {
    int64_t span_id;
    int64_t dur;
    char *detail; /* or NULL */
};

struct durations {
    struct cost cost;                      /* calls, min, max and the percentiles */
    ARRAY(struct duration_bucket) buckets; /* shortest first */
    ARRAY(struct slow_call) slowest;       /* slowest first; none if the database has no spans */
};

/* Free them whatever the result. */
bool durations_load(sqlite3 *db, const char *name, struct durations *durations,
                    struct error *error);
void durations_free(struct durations *durations);

/* Counts the calls into bins that grow by a constant factor from the shortest to the longest. */
void durations_spread(const struct durations *durations, int64_t *bins, size_t bin_count);

/* The duration at that part of the way, from 0 to 1. */
int64_t durations_at(const struct durations *durations, double part);

#endif
