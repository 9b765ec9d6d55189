/* Where a function is, and what its lines cost: over all heaps but that of mappings, or in that one
 * if it has no other. */
#ifndef ANALYZER_QUERY_CODE_FUNCTION_CODE_H
#define ANALYZER_QUERY_CODE_FUNCTION_CODE_H

#include "analyzer/query/code/ranking.h"

/* By enum figure. All but the self forms count callees too, and those count what the standard
 * library allocated for it. */
struct costly_line {
    int64_t line; /* may be QUERY_UNKNOWN */
    int64_t figures[MOST_MEASURES];
};

struct function_code {
    const struct measure *measure;   /* the figures are all those of its weights */
    char *function;                  /* NULL if no function has them */
    char *file;                      /* NULL if unknown */
    ARRAY(struct costly_line) lines; /* in order; empty if it is in no stack */
    int64_t whole[MOST_MEASURES];
    bool estimated;
    int64_t recorded_at; /* in nanoseconds since 1970, or QUERY_UNKNOWN */

    /* Of its call that cost most. `module` is NULL if a runtime named the function. */
    char *module, *build_id;
    int64_t return_address;
};

/* NULL asks for the function that cost most itself, the standard library's bytes going to its
 * callers. A positive `line` tells functions of one name apart. See stacks_tell_call_sites() for
 * what the database must keep. Free it whatever the result. */
bool function_code_load(sqlite3 *db, const struct measure *measure, const char *function,
                        int64_t line, struct function_code *code, struct error *error);
void function_code_free(struct function_code *code);

#endif
