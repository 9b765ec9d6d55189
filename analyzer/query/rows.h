/* Runs one statement and hands over its rows. For the query layer and the exports. */
#ifndef ANALYZER_QUERY_ROWS_H
#define ANALYZER_QUERY_ROWS_H

#include "analyzer/db/sequence.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

/* In the order of enum figure. */
#define COST_COLUMNS                                                                            \
    "calls, total_dur, self_dur, min_dur, max_dur, alloc_bytes, alloc_count, self_alloc_bytes," \
    " self_alloc_count"

#define PERCENTILE_COLUMNS "p50_dur, p95_dur, p99_dur, p999_dur, p9999_dur"

/* Unlike sum(), it stops at the largest integer. NULL if every value is. */
#define KNOWN_SUM(column) "CASE WHEN count(" column ") THEN CAST(total(" column ") AS INT) END"

/* sequence_end(), with the database's name. */
bool rows_end(struct sequence *sequence, struct error *error);

/* A sequence of one query. */
bool rows_each(sqlite3 *db, const char *sql, void (*take)(void *context, sqlite3_stmt *row),
               void *context, struct error *error);

/* The same, with the statement as sqlite3_mprintf() makes it. */
bool rows_formatted(sqlite3 *db, void (*take)(void *context, sqlite3_stmt *row), void *context,
                    struct error *error, const char *format, ...);

/* QUERY_UNKNOWN for NULL. */
int64_t row_number(sqlite3_stmt *row, int column);

/* A `take` that stores the first column in the int64_t at `context`. */
void row_take_number(void *context, sqlite3_stmt *row);

/* Copies, to be freed. The first gives NULL for NULL, and the second "". */
char *row_optional_text(sqlite3_stmt *row, int column);
char *row_text(sqlite3_stmt *row, int column);

/* Reads COST_COLUMNS. */
struct cost row_cost(sqlite3_stmt *row, int first_column);

#endif
