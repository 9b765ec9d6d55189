/* What a build did over time: how many jobs ran, and how much memory they had. */
#ifndef ANALYZER_QUERY_BUILD_SHAPE_H
#define ANALYZER_QUERY_BUILD_SHAPE_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

/* A level, which holds until the next one's `ts`. */
struct build_level {
    int64_t ts;
    int64_t value;
};

struct build_series {
    ARRAY(struct build_level) levels;
    int64_t peak;
};

/* Several builds follow one another here, each from the end of the last. */
struct build_shape {
    int64_t job_count;
    int64_t start_ts;
    int64_t wall_dur; /* 0 without jobs */
    int64_t work_dur; /* of all the jobs */
    int64_t alone_dur;
    struct build_series jobs;
    struct build_series memory; /* empty unless there is one recorded build */
};

bool build_shape_load(sqlite3 *db, struct build_shape *shape, struct error *error);
void build_shape_free(struct build_shape *shape);

/* Cuts the series' time into `count` slices, and gives each a height from 0 to `steps`: of its
 * highest level, or else of its mean. Only a slice with nothing at all has 0. */
void build_series_heights(const struct build_series *series, bool of_highest, int steps,
                          int *heights, size_t count);

#endif
