/* The trees that need stacks, for which the inputs may be read again. Call them from load(). */
#ifndef TUI_STACKS_H
#define TUI_STACKS_H

#include "analyzer/query/functions/graft.h"
#include "tui/app.h"

/* Whether samples can put functions under the passes, in the current measure. */
bool stacks_lie_under_passes(const struct app *app);

/* measure_load_tree() with those if it can, or only with their stand-ins. Free it whatever the
 * result. */
bool stacks_load_under_passes(struct app *app, bool wants_functions, struct lazy_tree *lazy,
                              struct error *error);

/* Kept until the selection or the connection changes. NULL on failure. */
struct digest *stacks_digest(struct app *app, struct error *error);

/* For an input whose functions lack it. */
const char *stacks_advice(const struct app *app, const struct measure *measure);

#endif
