/* What an input is, as an outline of lines for people: what went wrong, what each thread was in at
 * the end, the processes with their command lines, and the files. */
#ifndef ANALYZER_QUERY_OVERVIEW_H
#define ANALYZER_QUERY_OVERVIEW_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct overview_line {
    char *text;      /* any bytes */
    uint32_t parent; /* an earlier line's number, from 1; 0 for a heading */
    bool warns;
    bool is_minor;   /* what is under it need not show at first */
    char *span_name; /* with `span_id`, for a span that was open; else NULL */
    int64_t span_id;
};

typedef ARRAY(struct overview_line) overview;

/* Free it whatever the result. */
bool overview_load(sqlite3 *db, overview *lines, struct error *error);
void overview_free(overview *lines);

/* Whether reading the inputs again, for every span, would take no more than a moment. */
bool overview_is_small(sqlite3 *db);

bool overview_has_spans(sqlite3 *db);

#endif
