/* What can be measured, and reading it from the roll-ups. */
#ifndef TUI_MEASURE_H
#define TUI_MEASURE_H

#include "analyzer/query/spans/measuring.h"
#include "tui/terminal/style.h"

struct measure {
    const char *title; /* any bytes */
    enum figure_unit unit;
    enum figure total, self;       /* where the loaders below put it in a struct cost */
    const struct counter *counter; /* for CPU time and the counters, else NULL */
    enum style bar_style;
    const char *advice; /* for an input that lacks it */
};

/* Time, allocated bytes, allocation count, then what else the input has. A measure never moves. */
struct measures {
    ARRAY(struct counted *) counted;
};

/* Adds those that are new in this connection. */
bool measures_update(sqlite3 *db, struct measures *measures, struct error *error);
void measures_free(struct measures *measures);

/* The one `step` places on, going round; NULL stands for the first. */
const struct measure *measures_step(const struct measures *measures, const struct measure *from,
                                    int step);

/* Their bytes, or their count. */
const struct measure *measure_of_allocations(bool count);

/* As call_tree_load() and ranking_load(), with the current measure's figures in every row. A
 * tree's siblings come largest first. The whole is QUERY_UNKNOWN if the input lacks the measure,
 * and a counter's figures may be negative. Free them whatever the result. */
struct app;
bool measure_load_tree(struct app *app, struct call_tree *tree, struct error *error);
bool measure_load_ranking(struct app *app, enum ranking_key by, struct ranking *ranking,
                          struct error *error);

#endif
