/* The figures of any measure in a tree or a ranking of spans. */
#ifndef ANALYZER_QUERY_SPANS_MEASURING_H
#define ANALYZER_QUERY_SPANS_MEASURING_H

#include "analyzer/query/given.h"
#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

/* Each stores the measure in every row, at measure_slot(). A tree gets both its total and its self
 * slot. They are unknown if the input lacks the measure. */
bool measure_fill_tree(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                       struct error *error);
bool measure_fill_ranking(sqlite3 *db, const struct measure *measure, enum row_key by,
                          struct ranking *ranking, struct error *error);

/* The same, after adding a row for each process that has the measure and no span of its name. */
bool measure_complete_tree(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                           struct error *error);
bool measure_complete_ranking(sqlite3 *db, const struct measure *measure, enum row_key by,
                              struct ranking *ranking, struct error *error);

/* Of all the spans in a filled tree. */
int64_t measure_whole(const struct measure *measure, const struct call_tree *tree);

/* The part outside any span, or QUERY_UNKNOWN. */
bool measure_outside(sqlite3 *db, const struct measure *measure, int64_t *value,
                     struct error *error);

#endif
