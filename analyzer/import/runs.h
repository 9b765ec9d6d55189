/* The runs of some INPUTs, one at a time.
 *
 * A database has the rows of its `run` view. Otherwise the files below each directory named run-K
 * are a run, and all other files are one more. Copies of a trace are read once, even across runs.
 */
#ifndef ANALYZER_IMPORT_RUNS_H
#define ANALYZER_IMPORT_RUNS_H

#include "analyzer/import/plan.h"

struct runs {
    run_list list; /* at least one, by rising number */
    struct plan plan;
    sqlite3 *listed_from; /* the plan's database, kept open for the first who wants it */
};

/* With `options->run`, lists only the runs of that number or label. Nothing is left to free after
 * a failure. */
bool runs_list(struct runs *runs, const char *const *inputs, size_t count,
               const struct load_options *options, struct error *error);

/* Like load_open(), but the views show only `runs->list.items[index]`. */
sqlite3 *runs_open(struct runs *runs, size_t index, const struct load_options *options,
                   struct error *error);

/* The plan's database, with all its runs. */
sqlite3 *runs_open_database(struct runs *runs, struct error *error);

void runs_free(struct runs *runs);

#endif
