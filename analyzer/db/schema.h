/* Today's tables and views, which the build makes of tables.sql and the files under views/, and
 * what marks a file as a passtrace database. */
#ifndef ANALYZER_DB_SCHEMA_H
#define ANALYZER_DB_SCHEMA_H

#include "analyzer/db/sequence.h"

enum {
    SCHEMA_APPLICATION_ID = 0x50545243, /* "PTRC" */
    SCHEMA_VERSION = 2,
};

/* Every list here ends with an element that has no name. */
struct sql_pair {
    const char *name;
    const char *text;
};

struct schema_table {
    const char *name;
    const char *definition;         /* from the bracket after its name */
    const struct sql_pair *columns; /* with their types */
    const struct sql_pair *indexes; /* each from the bracket after the table's name */
};

/* A file under views/ is a SELECT. A comment after code is the meaning of the column whose name
 * stands before it; help, completion and spec/ take it from there. */
struct schema_view {
    const char *name;
    const char *meaning;
    const struct sql_pair *columns; /* with their meanings */
    const char *text;
};

/* A file under parts/ that C code uses too. The Makefile names these. */
struct schema_part {
    const char *name;
    const char *text;
};

extern const struct schema_part schema_parts[];
extern const struct schema_table schema_tables[];
extern const struct schema_view schema_views[];

/* NULL if there is none. */
const struct schema_table *schema_table_find(const char *name);
const struct schema_view *schema_view_find(const char *name);
const char *schema_part_text(const char *name);
const char *sql_pair_find(const struct sql_pair *pairs, const char *name);

/* Today's view of that name as a subquery, which no name of the user's can hide. For `%z`. */
char *schema_view_subquery(const char *name);

/* Makes the table and its indexes, where they are missing, with `suffix` after each name. */
void schema_add_table(struct sequence *sequence, const struct schema_table *table,
                      const char *database, const char *suffix);

/* Makes the views that are missing in "main" or "temp": today's, and `more`, which may be NULL. */
void schema_add_views(struct sequence *sequence, const char *database, const struct sql_pair *more);

/* Has SQLite read the file's schema. */
void schema_load(struct sequence *sequence);

/* Whether the file's own views are all there, and are today's. */
bool schema_file_has_views(struct sequence *sequence);

int64_t schema_file_version(struct sequence *sequence);

/* Gives a file all that it lacks, today's version, and today's views for the sqlite3 shell. */
void schema_complete(struct sequence *sequence);

#endif
