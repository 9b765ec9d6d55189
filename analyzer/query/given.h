/* Which measures an input has, the program's own counters among them. */
#ifndef ANALYZER_QUERY_GIVEN_H
#define ANALYZER_QUERY_GIVEN_H

#include "analyzer/base/array.h"
#include "analyzer/model/measure.h"
#include "format/error.h"

#include <sqlite3.h>

/* It owns the counters in it. A measure never moves. */
typedef ARRAY(const struct measure *) measure_list;

/* Each appends those that the list lacks: the program's counters by name, or the table's measures
 * that the input has for the key. Free the list even after a failure. */
bool counters_load(sqlite3 *db, measure_list *list, struct error *error);
bool measures_load(sqlite3 *db, enum row_key key, measure_list *list, struct error *error);
bool measures_have(const measure_list *list, const struct measure *measure);
void measures_free(measure_list *list);

/* The first counter of that name, with or without COUNTER_PREFIX; or NULL. */
const struct measure *counters_find(const measure_list *list, const char *word);

/* Where this input's spans have the measure. FROM_ROLL_UPS for CPU time means their own times. */
bool measure_origin(sqlite3 *db, const struct measure *measure, enum origin *origin,
                    struct error *error);

/* The roll-ups' columns count as given, even if they are empty. */
bool measure_is_given(sqlite3 *db, const struct measure *measure, enum row_key key, bool *given,
                      struct error *error);

/* The first in the table that the input's code has, or else the first that code may have. */
bool measure_of_code(sqlite3 *db, const struct measure **measure, struct error *error);

#endif
