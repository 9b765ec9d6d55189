#include "tui/measure.h"

#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/spans/pivot.h"
#include "tui/app.h"

static const struct measure basic[] = {
    {"time", UNIT_NANOSECONDS, FIGURE_TOTAL_DUR, FIGURE_SELF_DUR, NULL, STYLE_TIME_BAR,
     "This input has no times. To get them, record with\n\n    passtrace record -- COMMAND"},
    {"allocated bytes", UNIT_BYTES, FIGURE_ALLOC_BYTES, FIGURE_SELF_ALLOC_BYTES, NULL,
     STYLE_MEMORY_BAR, NO_ALLOCATIONS_ADVICE},
    {"allocation count", UNIT_COUNT, FIGURE_ALLOC_COUNT, FIGURE_SELF_ALLOC_COUNT, NULL,
     STYLE_MEMORY_BAR, NO_ALLOCATIONS_ADVICE},
};

struct counted {
    struct measure measure;
    struct counter counter;
};

static void add_if_new(struct measures *measures, const struct counter *counter)
{
    for (size_t i = 0; i < measures->counted.count; i++) {
        const struct counter *known = &measures->counted.items[i]->counter;
        if (known->kind == counter->kind && strcmp(known->name, counter->name) == 0)
            return;
    }
    struct counted *counted = memory_zeroed(1, sizeof *counted);
    counted->counter = *counter;
    counted->counter.name = memory_format("%s", counter->name);
    counted->measure = (struct measure){
        .title = counted->counter.name,
        .unit = counter->unit,
        .total = FIGURE_COUNTER,
        .self = FIGURE_SELF_COUNTER,
        .counter = &counted->counter,
        .bar_style = counter->unit == UNIT_NANOSECONDS ? STYLE_TIME_BAR : STYLE_MEMORY_BAR,
        .advice = "No span here has this measure: m goes on to the next.",
    };
    ARRAY_PUSH(&measures->counted, counted);
}

bool measures_update(sqlite3 *db, struct measures *measures, struct error *error)
{
    counter_list counters;
    const bool loaded = counters_load(db, &counters, error);
    /* CPU time and the like come before the program's own counters. */
    for (size_t i = 0; i < counters.count; i++) {
        if (counters.items[i].column != NULL)
            add_if_new(measures, &counters.items[i]);
    }
    for (size_t i = 0; i < counters.count; i++)
        add_if_new(measures, &counters.items[i]);
    counters_free(&counters);
    return loaded;
}

void measures_free(struct measures *measures)
{
    for (size_t i = 0; i < measures->counted.count; i++) {
        free(measures->counted.items[i]->counter.name);
        free(measures->counted.items[i]);
    }
    ARRAY_FREE(&measures->counted);
}

static const struct measure *measure_at(const struct measures *measures, size_t place)
{
    return place < COUNT_OF(basic) ? &basic[place]
                                   : &measures->counted.items[place - COUNT_OF(basic)]->measure;
}

const struct measure *measures_step(const struct measures *measures, const struct measure *from,
                                    int step)
{
    const size_t count = COUNT_OF(basic) + measures->counted.count;
    size_t place = 0;
    while (from != NULL && measure_at(measures, place) != from)
        place++;
    return measure_at(measures, (place + (size_t)((ptrdiff_t)count + step)) % count);
}

const struct measure *measure_of_allocations(bool count)
{
    const struct measure *measure = basic;
    while (measure->total != (count ? FIGURE_ALLOC_COUNT : FIGURE_ALLOC_BYTES))
        measure++;
    return measure;
}

bool measure_load_tree(struct app *app, struct call_tree *tree, struct error *error)
{
    const struct measure *measure = app->measure;
    *tree = (struct call_tree){0};
    if (app->tree.count == 0 && !call_tree_load(app->db, &app->tree, error))
        return false;
    *tree = call_tree_copy(&app->tree);
    if (measure->counter != NULL && !counter_fill_tree(app->db, measure->counter, tree, error))
        return false;
    if (measure->total != FIGURE_TOTAL_DUR)
        call_tree_sort(tree, measure->total, false);
    return true;
}

/* By name, both figures of a counter follow from the tree. By detail only one is kept. */
static bool fill_counter(struct app *app, enum ranking_key by, struct ranking *ranking,
                         struct error *error)
{
    const struct measure *measure = app->measure;
    struct call_tree tree;
    bool loaded = measure_load_tree(app, &tree, error);
    if (loaded)
        ranking->whole.figures[FIGURE_COUNTER] = tree.nodes[0].cost.figures[FIGURE_COUNTER];
    if (loaded && by == RANK_BY_NAME) {
        pivot_fill_ranking(&tree, measure->counter, ranking);
    } else if (loaded) {
        loaded = counter_fill_ranking(app->db, measure->counter, by, ranking, error);
        for (size_t i = 0; measure->counter->kind != COUNTER_OF_PASSES && i < ranking->count; i++) {
            int64_t *figures = ranking->rows[i].cost.figures;
            figures[FIGURE_SELF_COUNTER] = figures[FIGURE_COUNTER];
            figures[FIGURE_COUNTER] = QUERY_UNKNOWN;
        }
    }
    call_tree_free(&tree);
    return loaded;
}

bool measure_load_ranking(struct app *app, enum ranking_key by, struct ranking *ranking,
                          struct error *error)
{
    const struct ranking_request request = {.by = by, .sort = FIGURE_SELF_DUR};
    return ranking_load(app->db, &request, ranking, error) &&
           (app->measure->counter == NULL || fill_counter(app, by, ranking, error));
}
