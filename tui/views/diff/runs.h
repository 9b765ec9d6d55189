/* The runs on one side of the Diff view. */
#ifndef TUI_VIEWS_DIFF_RUNS_H
#define TUI_VIEWS_DIFF_RUNS_H

#include "analyzer/diff/diff.h"
#include "tui/app.h"

struct diff_runs {
    ARRAY(sqlite3 *) opened; /* empty while the app's own connection serves */
    const char *caveat;      /* why the side is not what it should be, or NULL */
};

/* The app's connection `*db` adds its runs up, and may be restricted to a range. In either case
 * this opens each run of the inputs, unless they are open already. */
bool diff_runs_open(struct diff_runs *runs, struct operands inputs, sqlite3 *const *db,
                    bool is_restricted, struct diff_side *side, struct error *error);
void diff_runs_close(struct diff_runs *runs);

#endif
