#include "tui/measure.h"

#include "analyzer/query/spans/pivot.h"
#include "tui/app.h"

static bool is_of_allocating(const struct measure *measure)
{
    return measure->weights != NULL && measure_is_rolled_up(measure);
}

/* Calls and their times are columns beside any measure, and the heap's marks are the profiler's. */
static bool is_stop(const struct measure *measure)
{
    return measure->self_of == NULL && measure->combining == COMBINE_SUM &&
           !measure->has_no_children;
}

/* What became of the blocks. These come after the times. */
static bool is_of_blocks(const struct measure *measure)
{
    return measure->weights != NULL && measure->weights->has_heaps && !is_of_allocating(measure);
}

static void add_stops(measure_list *all, const measure_list *given, bool with_blocks)
{
    for (size_t i = 0; i < given->count; i++) {
        const struct measure *measure = given->items[i];
        if (is_stop(measure) && !measures_have(all, measure) &&
            (with_blocks || !is_of_blocks(measure)))
            ARRAY_PUSH(all, measure);
    }
}

bool measures_update(sqlite3 *db, struct measures *known, struct error *error)
{
    measure_list given = {0};
    const bool loaded = measures_load(db, BY_PATH, &given, error) &&
                        measures_load(db, BY_FUNCTION, &known->of_code, error);
    add_stops(&known->all, &given, false);
    add_stops(&known->all, &given, true);
    add_stops(&known->all, &known->of_code, true);
    measures_free(&given);
    return loaded && counters_load(db, &known->all, error);
}

static bool is_within(const struct measures *known, enum measure_scope scope,
                      const struct measure *measure)
{
    if (scope == MEASURES_OF_CODE && known->of_code.count > 0)
        return measures_have(&known->of_code, measure);
    return scope == MEASURES_ALL || is_of_allocating(measure);
}

const struct measure *measures_within(const struct measures *known, enum measure_scope scope,
                                      const struct measure *measure)
{
    if (is_within(known, scope, measure))
        return measure;
    const struct measure *first = NULL;
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measure *other = known->all.items[i];
        if (!is_within(known, scope, other))
            continue;
        if (other->unit == UNIT_NANOSECONDS && measure->unit == UNIT_NANOSECONDS)
            return other;
        first = first != NULL ? first : other;
    }
    return first != NULL ? first : &measures[FIGURE_ALLOC_BYTES];
}

const struct measure *measures_step(const struct measures *known, enum measure_scope scope,
                                    const struct measure *from, int step)
{
    const size_t count = known->all.count;
    from = measures_within(known, scope, from);
    size_t place = 0;
    while (known->all.items[place] != from)
        place++;
    do
        place = (place + (size_t)((ptrdiff_t)count + step)) % count;
    while (!is_within(known, scope, known->all.items[place]));
    return known->all.items[place];
}

enum style measure_bar_style(const struct measure *measure)
{
    return measure->unit == UNIT_NANOSECONDS ? STYLE_TIME_BAR : STYLE_MEMORY_BAR;
}

const char *measure_advice(const struct measure *measure)
{
    if (is_of_allocating(measure))
        return NO_ALLOCATIONS_ADVICE;
    return measure_is_rolled_up(measure) ? "This input has no times. To get them, record with\n\n"
                                           "    passtrace record -- COMMAND"
                                         : "No span here has this measure: m goes on to the next.";
}

bool measure_load_tree(struct app *app, struct call_tree *tree, struct error *error)
{
    const enum figure total = measure_total_slot(app->measure);
    *tree = (struct call_tree){0};
    if (app->tree.count == 0 && !call_tree_load(app->db, &app->tree, error))
        return false;
    *tree = call_tree_copy(&app->tree);
    if (!measure_fill_tree(app->db, app->measure, tree, error))
        return false;
    if (total != FIGURE_TOTAL_DUR)
        call_tree_sort(tree, total, false);
    return true;
}

/* By name, both figures follow from the tree. By detail only one is kept. */
static bool fill_other(struct app *app, enum row_key by, struct ranking *ranking,
                       struct error *error)
{
    struct call_tree tree;
    bool loaded = measure_load_tree(app, &tree, error);
    if (loaded)
        ranking->whole.figures[FIGURE_OTHER] = measure_whole(app->measure, &tree);
    if (loaded && by == BY_NAME)
        pivot_fill_ranking(&tree, app->measure, ranking);
    else if (loaded)
        loaded = measure_fill_ranking(app->db, app->measure, by, ranking, error);
    call_tree_free(&tree);
    return loaded;
}

bool measure_load_ranking(struct app *app, enum row_key by, struct ranking *ranking,
                          struct error *error)
{
    const struct ranking_request request = {.by = by, .sort = FIGURE_SELF_DUR};
    return ranking_load(app->db, &request, ranking, error) &&
           (measure_is_rolled_up(app->measure) || fill_other(app, by, ranking, error));
}
