/* The counters that --counters and --sort choose, as columns of a tree or a ranking. */
#ifndef ANALYZER_FRONTEND_TABLES_COUNTER_COLUMNS_H
#define ANALYZER_FRONTEND_TABLES_COUNTER_COLUMNS_H

#include "analyzer/frontend/command.h"
#include "analyzer/query/spans/measuring.h"

/* Starts zeroed. */
struct counter_columns {
    bool percentiles; /* the rows have them, so they are columns too */
    counter_list known;
    ARRAY(const struct counter *) shown;
    const struct counter *sort; /* one of those shown, or NULL */
    int64_t *values;            /* by row, then by column */
};

#define SORT_NAMES \
    "total, self, calls, min, max, alloc, allocs, self-alloc, self-allocs or a counter"

struct command_option counters_option(const char **list);
struct command_option sort_option(const char **name, const char *help);

/* `list` and `sort_name` are the options' values, or NULL. Changes `sort` if a name is given, to
 * FIGURE_COUNTER for a counter. An error lists the names that the input has. */
bool counter_columns_choose(sqlite3 *db, struct counter_columns *columns, const char *list,
                            const char *sort_name, enum figure *sort, struct error *error);

/* Shows the figures of passes and tasks that have these names, if the input has them. */
bool counter_columns_of_passes(sqlite3 *db, struct counter_columns *columns,
                               const char *const *names, size_t count, struct error *error);

/* Each loads the values. In a tree, FIGURE_COUNTER is then that of `sort`. */
bool counter_columns_fill_tree(sqlite3 *db, struct counter_columns *columns, struct call_tree *tree,
                               struct error *error);
bool counter_columns_fill_ranking(sqlite3 *db, struct counter_columns *columns, enum ranking_key by,
                                  struct ranking *ranking, struct error *error);

static inline int64_t *counter_columns_row(const struct counter_columns *columns, size_t row)
{
    return columns->values + row * columns->shown.count;
}

void counter_columns_free(struct counter_columns *columns);

#endif
