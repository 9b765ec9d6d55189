/* Queries for the usual questions. The build makes one of each file in analyzer/sql/queries/: the
 * file's name is the query's, and its first line, a comment, is the description. A line
 * `-- Needs VIEW: WARNING` tells an answer of none from an input that cannot answer. */
#ifndef ANALYZER_SQL_NAMED_H
#define ANALYZER_SQL_NAMED_H

#include "analyzer/query/cost.h"

#include <stdbool.h>

#define NAMED_PARAMETER ":name"

struct named_query {
    const char *name;
    const char *description;
    const char *text;        /* one statement; it needs sql_functions_register() */
    const char *needed_view; /* may be NULL */
    const char *warning;     /* for when that view is empty */
};

/* By name, up to one without a name. */
extern const struct named_query named_queries[];

const struct named_query *named_query_find(const char *name);

/* Whether it has the parameter NAMED_PARAMETER, a span's name. Left unbound, it means all names. */
bool named_query_takes_name(const struct named_query *query);

/* The queries give raw integers, and the end of a column's name tells their unit. */
enum figure_unit named_column_unit(const char *column);

#endif
