#include "tui/stacks.h"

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

bool stacks_load_under_passes(struct app *app, bool wants_functions, struct lazy_tree *lazy,
                              struct error *error)
{
    *lazy = (struct lazy_tree){0};
    if (!stacks_lie_under_passes(app))
        return measure_load_tree(app, &lazy->tree, error);
    if (!wants_functions)
        return measure_load_tree(app, &lazy->tree, error) &&
               graft_stand_ins(app->db, app->measure, &lazy->tree, error);
    struct digest *digest = stacks_digest(app, error);
    return digest != NULL && measure_load_tree(app, &lazy->tree, error) &&
           graft_functions(digest, app->measure, lazy, error);
}

struct digest *stacks_digest(struct app *app, struct error *error)
{
    if (!app_need_stacks(app, error))
        return NULL;
    if (app->digest == NULL)
        app->digest = digest_open(app->db);
    return app->digest;
}
