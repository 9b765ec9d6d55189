/* Spans by name and by the value of one argument, ranked by what they cost. */
#ifndef ANALYZER_QUERY_SPANS_BY_ARGUMENT_H
#define ANALYZER_QUERY_SPANS_BY_ARGUMENT_H

#include "analyzer/query/spans/ranking.h"

/* A row's `detail` is the value, and its percentiles are exact. `key` may lack the `args.` in
 * front. If no span has it, the error lists the keys that there are. It scans the spans, and holds
 * little more than `limit` rows, unless that is 0 for all. */
bool ranking_by_argument(sqlite3 *db, const char *key, enum figure sort, size_t limit,
                         struct ranking *ranking, struct error *error);

/* The id of the longest span in such a row; 0 if there is none. */
bool slowest_with_argument(sqlite3 *db, const char *key, const struct ranking_row *row, int64_t *id,
                           struct error *error);

#endif
