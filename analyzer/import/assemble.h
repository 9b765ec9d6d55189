/* Reads a plan's runs into a database. */
#ifndef ANALYZER_IMPORT_ASSEMBLE_H
#define ANALYZER_IMPORT_ASSEMBLE_H

#include "analyzer/db/draft.h"
#include "analyzer/import/plan.h"

struct assembly {
    const struct plan *plan;
    const struct input_run *runs; /* some of the plan's, with the numbers to store; at least one */
    size_t run_count;
    const struct load_options *options;
    int descriptor;            /* of an empty file */
    const char *name;          /* for messages */
    const struct draft *draft; /* if that file is to be kept; else NULL */
};

bool assemble(const struct assembly *assembly, struct error *error);

/* A read-only connection to a file that has no name. */
sqlite3 *assemble_temporary(const struct plan *plan, const struct input_run *runs, size_t run_count,
                            const struct load_options *given, struct error *error);

/* The steps of a run, for whoever feeds the sink itself. `error` is NULL if all of an input was
 * read. The last finishes the sink. */
struct sink *assemble_begin_run(struct store *store, const struct load_options *options);
void assemble_begin_input(struct sink *sink, const struct source *source);
void assemble_end_input(struct sink *sink, const struct source *source, const struct error *error);
void assemble_end_run(const struct assembly *assembly, const struct input_run *run,
                      struct sink *sink, struct store *store);

#endif
