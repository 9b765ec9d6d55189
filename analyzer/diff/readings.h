/* One run's figures for one measure, under the names that the run gives them. */
#ifndef ANALYZER_DIFF_READINGS_H
#define ANALYZER_DIFF_READINGS_H

#include "analyzer/diff/diff.h"

struct reading {
    uint32_t name;   /* in the table of texts */
    uint32_t detail; /* 0 for none */
    uint32_t parent; /* the index of an earlier reading */
    int64_t path_id;
    int64_t value;   /* may be QUERY_UNKNOWN */
    double variance; /* of the value, by the chance of where samples fell; else 0 */
};

struct readings {
    ARRAY(struct reading) list; /* the first is the whole */
};

/* If the run lacks the measure, every value is unknown. Free the list either way. */
bool readings_load(sqlite3 *db, const struct measure *measure, enum row_key by,
                   struct intern_table *texts, struct readings *readings, struct error *error);

#endif
