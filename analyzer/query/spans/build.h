/* The rankings of a whole build, in one shape. */
#ifndef ANALYZER_QUERY_SPANS_BUILD_H
#define ANALYZER_QUERY_SPANS_BUILD_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

enum build_section {
    BUILD_TOTAL, /* the front end and then the back end; `count` is of files */
    BUILD_FRONTEND,
    BUILD_BACKEND,
    BUILD_HEADER, /* only those that some source file includes itself */
    BUILD_CHAIN,  /* of those headers and in their order, the commonest first */
    BUILD_TEMPLATE,
    BUILD_TEMPLATE_SET,
    BUILD_FUNCTION,
    BUILD_FUNCTION_SET,
    BUILD_PASS,
    BUILD_JOB,
    BUILD_SECTIONS,
};

/* What a section does not give is NULL or QUERY_UNKNOWN. */
struct build_row {
    char *name;
    char *via;  /* a chain of includes, or a pass's parent */
    char *file; /* a function's, or a pass's worst */
    int64_t count;
    int64_t total_dur;
    int64_t file_dur; /* a pass's time on its worst file */
};

struct build_ranking {
    ARRAY(struct build_row) rows; /* the costliest first */
    bool has_more;
};

struct build {
    struct build_ranking sections[BUILD_SECTIONS];
};

/* At most `limit` rows in each ranking, or all for 0. Free the build even after a failure. */
bool build_load(sqlite3 *db, int64_t limit, struct build *build, struct error *error);
void build_free(struct build *build);

#endif
