/* Rows of typed cells, streamed as an aligned table, or as CSV, JSON or Markdown. */
#ifndef ANALYZER_FRONTEND_TABLES_TABLE_H
#define ANALYZER_FRONTEND_TABLES_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum table_format {
    TABLE_ALIGNED,  /* for people; the first rows set the widths, and no text is cut */
    TABLE_CSV,      /* RFC 4180 with a header row; text that looks like a formula gets a ' first */
    TABLE_JSON,     /* an array of objects; a repeated column name gets a suffix, as in "id:1" */
    TABLE_MARKDOWN, /* GitHub's, for people; text is in code spans, and a blank line ends it */
};

static inline bool table_is_for_people(enum table_format format)
{
    return format == TABLE_ALIGNED || format == TABLE_MARKDOWN;
}

struct table;

/* The column names are copied. With none, call table_restart() before the first cell. */
struct table *table_begin(FILE *out, enum table_format format, const char *const *columns,
                          size_t column_count);

/* Goes on with other columns: under a new heading after a blank line, or in the same JSON array. */
void table_restart(struct table *table, const char *const *columns, size_t column_count);

/* Each adds one cell; the last column's cell ends the row. */
void table_null(struct table *table);
void table_integer(struct table *table, int64_t value); /* QUERY_UNKNOWN is an integer like any */
void table_figure(struct table *table, int64_t value);  /* QUERY_UNKNOWN is null */
void table_real(struct table *table, double value);
void table_readable(struct table *table, const char *text); /* "3 ms"; only for people */
void table_text(struct table *table, const char *text);     /* NULL is null */
void table_bytes(struct table *table, const char *text, size_t size);
void table_blob(struct table *table, const void *bytes, size_t size); /* as hexadecimal text */

/* Writes what is held back, and frees the table. Write errors stay in ferror(out). */
void table_end(struct table *table);

#endif
