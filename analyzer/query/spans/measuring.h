/* Measures beyond the roll-ups' own: the program's sums and peaks, and what passes and their tasks
 * measured, such as CPU time. */
#ifndef ANALYZER_QUERY_SPANS_MEASURING_H
#define ANALYZER_QUERY_SPANS_MEASURING_H

#include "analyzer/base/array.h"
#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

enum counter_kind {
    COUNTER_SUM,
    COUNTER_PEAK,
    COUNTER_OF_PASSES, /* includes children as it is measured */
    COUNTER_OF_TASKS,  /* charged to the pass that made them */
};

struct counter {
    char *name; /* any bytes */
    enum counter_kind kind;
    enum figure_unit unit;
    const char *column; /* of `pass` or `task`; NULL for the program's own */
    int64_t outside;    /* the value outside any span, or QUERY_UNKNOWN */
    bool is_level;      /* of passes: never added up, so two together have the greater */
};

typedef ARRAY(struct counter) counter_list;

/* Those that the input has: the program's by name, then cpu, user, idle, gc, task-time, task-cpu
 * and task-alloc. Free the list even after a failure. */
bool counters_load(sqlite3 *db, counter_list *counters, struct error *error);
void counters_free(counter_list *counters);

/* Adds those of top-heap, abs-top-heap and retained-heap that the passes give. */
bool counters_add_heap(sqlite3 *db, counter_list *counters, struct error *error);

/* The first of that name, or NULL. */
const struct counter *counters_find(const counter_list *counters, const char *name);

/* The value for two spans together. */
int64_t counter_add(const struct counter *counter, int64_t a, int64_t b);

/* Each stores the counter in every row's FIGURE_COUNTER. A tree's values include children, and its
 * FIGURE_SELF_COUNTER does not; a ranking's sums and peaks are the spans' own. */
bool counter_fill_tree(sqlite3 *db, const struct counter *counter, struct call_tree *tree,
                       struct error *error);
bool counter_fill_ranking(sqlite3 *db, const struct counter *counter, enum ranking_key by,
                          struct ranking *ranking, struct error *error);

#endif
