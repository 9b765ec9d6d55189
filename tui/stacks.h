/* The trees that need stacks, for which the inputs may be read again. Call them from load(). */
#ifndef TUI_STACKS_H
#define TUI_STACKS_H

#include "analyzer/query/code/graft.h"
#include "tui/app.h"

/* Whether samples can put functions under the passes, in the current measure. */
bool stacks_lie_under_passes(const struct app *app);

/* measure_load_tree() with those, if it can. */
bool stacks_load_under_passes(struct app *app, enum graft_depth depth, struct call_tree *tree,
                              struct error *error);

/* function_tree_load(), kept until the measure or the connection changes. NULL on failure. */
const struct call_tree *stacks_function_tree(struct app *app, const struct measure *measure,
                                             struct error *error);

/* For an input whose functions lack it. */
const char *stacks_advice(const struct app *app, const struct measure *measure);

#endif
