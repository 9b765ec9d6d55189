#include "tui/stacks.h"

#include "analyzer/query/code/function_tree.h"

const char *stacks_advice(const struct app *app, const struct measure *measure)
{
    if (selection_is_set(&app->selection) && measures_have(&app->measures.of_code, measure))
        return "No selected stack has this measure.";
    /* Allocations stand in for time where no function has that. */
    if (!measure_is_sampled(measure) && app->measure->unit == UNIT_NANOSECONDS)
        return "This input does not say which functions took the time or allocated. To get that, "
               "record with\n\n    passtrace record --cpu 1000 --alloc stacks -- COMMAND";
    if (!measure_is_sampled(measure))
        return NO_STACKS_ADVICE;
    if (measure_is_wait(measure))
        return "This input has no waits. To get those of a millisecond or more, record with\n\n"
               "    passtrace record --waits 1ms -- COMMAND";
    return "This input has no CPU samples. A program that runs for some milliseconds gets them "
           "from\n\n    passtrace record --cpu 1000 -- COMMAND";
}

bool stacks_lie_under_passes(const struct app *app)
{
    if (app->measure == &measures[FIGURE_TOTAL_DUR])
        return measures_have(&app->measures.of_code, measure_find("cpu", BY_FUNCTION));
    return measure_is_sampled(app->measure) && measures_have(&app->measures.of_code, app->measure);
}

bool stacks_load_under_passes(struct app *app, enum graft_depth depth, struct call_tree *tree,
                              struct error *error)
{
    *tree = (struct call_tree){0};
    if (!stacks_lie_under_passes(app))
        return measure_load_tree(app, tree, error);
    return (depth == GRAFT_UNREAD || app_need_stacks(app, error)) &&
           measure_load_tree(app, tree, error) &&
           graft_functions(app->db, app->measure, depth, tree, error);
}

const struct call_tree *stacks_function_tree(struct app *app, const struct measure *measure,
                                             struct error *error)
{
    if (!app_need_stacks(app, error))
        return NULL;
    if (app->functions.count == 0 || app->functions_measure != measure) {
        call_tree_free(&app->functions);
        if (!function_tree_load(app->db, measure, &app->functions, error))
            return NULL;
        app->functions_measure = measure;
    }
    return &app->functions;
}
