/* The public views and what their columns mean: the source of the schema, and of help about it.
 * A test holds spec/sql.md to the same words. */
#ifndef ANALYZER_DB_VIEWS_H
#define ANALYZER_DB_VIEWS_H

struct view_column {
    const char *name;
    const char *expression; /* NULL: the table's column of that name */
    const char *meaning;
};

struct view {
    const char *name;
    const char *meaning;
    const char *table;                 /* known to the expressions as `r` */
    const struct view_column *columns; /* up to one without a name */
};

/* Each up to one without a name. */
extern const struct view database_views[];
extern const struct view profiler_views[]; /* passes, tasks, collections and counters */
extern const struct view perfetto_views[]; /* under the names that Perfetto's users know */
extern const struct view code_views[];     /* functions, lines and stacks that allocate */
extern const struct view build_views[];    /* the files, headers and passes of a whole build */
extern const struct view run_views[];      /* the runs that a database holds */

#endif
