/* Fills a ranking from many rows in memory, and makes the texts of only those that may be in it. */
#ifndef ANALYZER_QUERY_BUILD_BEST_H
#define ANALYZER_QUERY_BUILD_BEST_H

#include "analyzer/query/build/build.h"

/* Zeroed but for `limit`, it is empty. */
struct best_rows {
    int64_t limit; /* 0 for all */
    ARRAY(struct best_row {
        int64_t figure;
        size_t index;
    })
    rows;
    size_t kept;   /* at the last pruning */
    int64_t least; /* that can still be among them */
};

/* `figure` is not negative. */
void best_offer(struct best_rows *best, int64_t figure, size_t index);

/* The largest come first, and equal ones by name and file. Frees `best`. */
void best_finish(struct best_rows *best,
                 void (*make)(void *context, size_t index, struct build_row *row), void *context,
                 struct build_ranking *ranking);

/* With no text and no figure. */
struct build_row build_row_unknown(void);

#endif
