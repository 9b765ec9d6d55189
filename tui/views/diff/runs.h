/* The runs on one side of the Diff view. */
#ifndef TUI_VIEWS_DIFF_RUNS_H
#define TUI_VIEWS_DIFF_RUNS_H

#include "analyzer/diff/diff.h"
#include "tui/app.h"

struct diff_runs {
    ARRAY(sqlite3 *) opened; /* empty while the app's own connection serves */
    char *selected;          /* the words of the selection that they show */
    const char *caveat;      /* why the side is not what it should be, or NULL */
};

/* The connection `*db` adds its runs up, and may show another selection than the one wanted. In
 * either case this opens each run of the inputs, unless they are open already. */
bool diff_runs_open(struct diff_runs *runs, struct operands inputs, sqlite3 *const *db,
                    const struct selection *wanted, bool shows_another, struct diff_side *side,
                    struct error *error);
void diff_runs_close(struct diff_runs *runs);

#endif
