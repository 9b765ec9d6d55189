/* Every sum and peak of the program's, for each span name without its children. */
#ifndef ANALYZER_QUERY_SPANS_COUNTER_TABLE_H
#define ANALYZER_QUERY_SPANS_COUNTER_TABLE_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct counter_cell {
    char *counter;
    char *span_name; /* NULL outside any span */
    bool is_peak;
    int64_t value;
    int64_t whole; /* the counter's sum or peak over all spans */
    bool starts_group;
};

/* A functional runtime's calls by how they were made: these add up to `total`. */
enum call_kind {
    CALL_DIRECT,
    CALL_EXACT,
    CALL_UNDER,
    CALL_OVER,
    CALL_BUILTIN,
    CALL_KINDS,
};

struct counter_table {
    ARRAY(struct counter_cell) cells;
    int64_t total_calls; /* 0 if the program counts none */
    int64_t calls[CALL_KINDS];
};

/* Groups the cells by counter or by span name: the largest group first, and in it the largest
 * value. Free the table whatever the result. */
bool counter_table_load(sqlite3 *db, bool by_span, struct counter_table *table,
                        struct error *error);
void counter_table_free(struct counter_table *table);

#endif
