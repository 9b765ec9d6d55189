/* The tables that `export --to tables` writes (spec/tables.md). */
#ifndef ANALYZER_EXPORT_TABLE_LIST_H
#define ANALYZER_EXPORT_TABLE_LIST_H

enum column_type {
    COLUMN_ID,
    COLUMN_TEXT,
    COLUMN_NUMBER,
};

struct exported_column {
    const char *name; /* NULL ends the list */
    enum column_type type;
    const char *expression; /* NULL if it is the name */
};

/* The first column is the input's id, which decides a row's partition. */
struct exported_table {
    const char *name; /* NULL ends the list */
    const char *source;
    const struct exported_column *columns;
};

/* Its last column, `recursion`, is the writer's to fill. */
extern const struct exported_table exported_spans;

/* Places among its columns. */
enum {
    EXPORTED_SPAN_TRACK = 3,
    EXPORTED_SPAN_NAME = 7,
};

extern const struct exported_table other_exported_tables[];

#endif
