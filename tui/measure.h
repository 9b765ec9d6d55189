/* The measures that m goes through, and reading them from the roll-ups. */
#ifndef TUI_MEASURE_H
#define TUI_MEASURE_H

#include "analyzer/model/function_names.h"
#include "analyzer/query/spans/measuring.h"
#include "tui/terminal/style.h"

/* No self forms, since the views show those beside the totals. */
struct measures {
    measure_list all;     /* time, allocated bytes, allocation count, then what the input has */
    measure_list of_code; /* of the table's, those that the input's functions have */
};

/* Adds those that are new in this connection. */
bool measures_update(sqlite3 *db, struct measures *known, struct error *error);

/* CPU time, waits and samples, as against blocks of memory. */
static inline bool measure_is_sampled(const struct measure *measure)
{
    return measure->weights != NULL && !measure->weights->has_heaps;
}

/* Which of them a view can show. */
enum measure_scope {
    MEASURES_ALL,
    MEASURES_OF_CODE,
    MEASURES_OF_ALLOCATING, /* bytes and their count */
};

/* The measure itself if it is in the scope, or else the one that stands in for it. */
const struct measure *measures_within(const struct measures *known, enum measure_scope scope,
                                      const struct measure *measure);

/* The next in the scope, or for a `step` of -1 the previous, going round. */
const struct measure *measures_step(const struct measures *known, enum measure_scope scope,
                                    const struct measure *from, int step);

enum style measure_bar_style(const struct measure *measure);

/* For an input whose spans lack it. */
const char *measure_advice(const struct measure *measure);

/* As call_tree_load() and ranking_load(), with the current measure's figures in every row. A
 * tree's siblings come largest first. The whole is QUERY_UNKNOWN if the input lacks the measure,
 * and a counter's figures may be negative. Free them whatever the result. */
struct app;
bool measure_load_tree(struct app *app, struct call_tree *tree, struct error *error);
bool measure_load_ranking(struct app *app, enum row_key by, struct ranking *ranking,
                          struct error *error);

#endif
