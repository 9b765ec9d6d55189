/* Where a function is, and what its lines allocated over all heaps but that of mappings; or in that
 * one, if it has no other. */
#ifndef ANALYZER_QUERY_CODE_FUNCTION_CODE_H
#define ANALYZER_QUERY_CODE_FUNCTION_CODE_H

#include "analyzer/query/code/ranking.h"

/* All but LINE_SELF_BYTES count callees too. */
enum line_figure {
    LINE_BYTES,
    LINE_COUNT,
    LINE_SELF_BYTES, /* with what the standard library allocated for it */
    LINE_PEAK_BYTES,
    LINE_LEAKED_BYTES,
    LINE_FIGURES,
};

struct allocating_line {
    int64_t line; /* may be QUERY_UNKNOWN */
    int64_t figures[LINE_FIGURES];
};

struct function_code {
    char *function;                      /* NULL if no function allocated */
    char *file;                          /* NULL if unknown */
    ARRAY(struct allocating_line) lines; /* in order; empty if it is in no stack */
    int64_t whole[LINE_FIGURES];
    bool estimated;
    int64_t recorded_at; /* in nanoseconds since 1970, or QUERY_UNKNOWN */

    /* Of its call that allocated most. `module` is NULL if a runtime named the function. */
    char *module, *build_id;
    int64_t return_address;
};

/* NULL asks for the function that allocated most bytes, the standard library's going to its
 * callers. A positive `line` tells functions of one name apart. Free it whatever the result. */
bool function_code_load(sqlite3 *db, const char *function, int64_t line, struct function_code *code,
                        struct error *error);
void function_code_free(struct function_code *code);

#endif
