/* One run's figures for one measure, under the names that the run gives them. */
#ifndef ANALYZER_DIFF_READINGS_H
#define ANALYZER_DIFF_READINGS_H

#include "analyzer/diff/diff.h"

struct reading {
    uint32_t name;   /* in the table of texts */
    uint32_t detail; /* 0 for none */
    uint32_t parent; /* the index of an earlier reading */
    int64_t path_id;
    int64_t value; /* may be QUERY_UNKNOWN */
};

struct readings {
    ARRAY(struct reading) list; /* the first is the whole */
    enum figure_unit unit;
    bool is_peak;    /* two readings of one thing give the larger, not the sum */
    bool is_counter; /* one of the program's own, which a run may never have touched */
};

/* If the run lacks the measure, every value is unknown. Free the list either way. */
bool readings_load(sqlite3 *db, const struct diff_request *request, struct intern_table *texts,
                   struct readings *readings, struct error *error);

int64_t readings_combine(bool is_peak, int64_t a, int64_t b);

#endif
