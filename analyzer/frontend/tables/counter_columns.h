/* The measures beyond the roll-ups' that --counters and --sort choose, as columns of a tree or a
 * ranking. */
#ifndef ANALYZER_FRONTEND_TABLES_COUNTER_COLUMNS_H
#define ANALYZER_FRONTEND_TABLES_COUNTER_COLUMNS_H

#include "analyzer/frontend/command.h"
#include "analyzer/query/spans/measuring.h"

struct counter_column {
    const struct measure *measure;
    int64_t outside; /* any span; may be QUERY_UNKNOWN */
};

/* Starts zeroed but for `by`. */
struct counter_columns {
    enum row_key by; /* by name, the percentiles are columns too */
    measure_list counters;
    ARRAY(struct counter_column) shown;
    const struct measure *sort; /* one of those shown, or NULL */
    int64_t *values;            /* by row, then by column */
};

struct command_option counters_option(const char **list);
struct command_option sort_option(const char **name, const char *help);

/* `list` and `sort_name` are the options' values, or NULL. Changes `sort` if a name is given, to
 * the measure's slot. An error lists the names that the input has. */
bool counter_columns_choose(sqlite3 *db, struct counter_columns *columns, const char *list,
                            const char *sort_name, enum figure *sort, struct error *error);

/* Shows the figures of passes and tasks that have these names, if the input has them. */
bool counter_columns_of_passes(sqlite3 *db, struct counter_columns *columns,
                               const char *const *names, size_t count, struct error *error);

/* Each loads the values. A tree is then filled with `sort`. */
bool counter_columns_fill_tree(sqlite3 *db, struct counter_columns *columns, struct call_tree *tree,
                               struct error *error);
bool counter_columns_fill_ranking(sqlite3 *db, struct counter_columns *columns,
                                  struct ranking *ranking, struct error *error);

static inline int64_t *counter_columns_row(const struct counter_columns *columns, size_t row)
{
    return columns->values + row * columns->shown.count;
}

void counter_columns_free(struct counter_columns *columns);

#endif
