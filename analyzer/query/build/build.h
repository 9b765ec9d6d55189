/* The rankings of a whole build, in one shape. */
#ifndef ANALYZER_QUERY_BUILD_BUILD_H
#define ANALYZER_QUERY_BUILD_BUILD_H

#include "analyzer/query/build/shape.h"

enum build_section {
    BUILD_TOTAL, /* the front end and then the back end; `count` is of files */
    BUILD_COMMAND,
    BUILD_CRITICAL, /* its longest jobs, in the order in which they ran */
    BUILD_WEIGHTED,
    BUILD_ALONE,
    BUILD_LARGEST,
    BUILD_PEAK,
    BUILD_FRONTEND,
    BUILD_BACKEND,
    BUILD_HEADER, /* only those that some source file includes itself */
    BUILD_CHAIN,  /* of those headers and in their order, the commonest first */
    BUILD_HEADER_MEMORY,
    BUILD_TEMPLATE,
    BUILD_TEMPLATE_SET,
    BUILD_TEMPLATE_MEMORY,
    BUILD_FUNCTION,
    BUILD_FUNCTION_SET,
    BUILD_PASS,
    BUILD_JOB,
    BUILD_SECTIONS,
};

struct build_list {
    const char *word;    /* in CSV and JSON */
    const char *title;   /* NULL if it is no list of its own */
    const char *counted; /* the heading of `count`; NULL if it has none */
    const char *named;
    bool names_are_paths;
    bool by_size;
    bool by_allocation;
};

extern const struct build_list build_lists[BUILD_SECTIONS];

/* What a section does not give is NULL or QUERY_UNKNOWN. */
struct build_row {
    char *name;
    char *via;  /* a chain of includes, a pass's parent, or a command's program */
    char *file; /* a function's, or a pass's worst */
    int64_t count;
    int64_t total_dur;
    int64_t file_dur; /* a pass's time on its worst file */
    int64_t start;    /* from the build's */
    int64_t self_dur, cpu_dur, runnable_dur;
    int64_t resident, alloc_bytes;
};

struct build_ranking {
    ARRAY(struct build_row) rows; /* the costliest first */
    bool has_more;
};

struct build {
    struct build_ranking sections[BUILD_SECTIONS];
    struct build_shape shape;
    int64_t chain_count, chain_dur; /* of the whole critical path */
    bool is_chain_inferred;
};

struct build_request {
    int64_t limit; /* of the rows in each ranking; 0 for all */
    bool own_headers;
    struct build_costs *costs; /* what the load was given as `build_costs`, or NULL */
};

/* Whether the input is of a build. Only roll-ups are read. */
bool build_is_given(sqlite3 *db);

/* Free the build even after a failure. */
bool build_load(sqlite3 *db, struct build_request request, struct build *build,
                struct error *error);
void build_free(struct build *build);

/* Fills only one ranking of a zeroed build: of commands, which needs no spans, jobs or passes. */
bool build_load_section(sqlite3 *db, enum build_section section, struct build_request request,
                        struct build *build, struct error *error);

/* One line each, to be freed; NULL if the input has no jobs, or no front ends and back ends. */
char *build_shape_sentence(const struct build *build);
char *build_total_sentence(const struct build *build);

/* Where the critical path comes from. */
const char *build_chain_origin(const struct build *build);

/* Adds the rows of a query. Its columns are the first six of struct build_row, and then any of the
 * others under their names. */
bool build_ranking_load(sqlite3 *db, const char *sql, int64_t limit, struct build_ranking *ranking,
                        struct error *error);
void build_ranking_free(struct build_ranking *ranking);

#endif
