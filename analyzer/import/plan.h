/* Decides, before anything is written, which files are read and how, and why the rest are not. */
#ifndef ANALYZER_IMPORT_PLAN_H
#define ANALYZER_IMPORT_PLAN_H

#include "analyzer/import/files.h"
#include "analyzer/readers/format.h"

struct source {
    const struct input_file *file;
    const struct input_format *format;
    struct input_probe probe;
    copy_paths copies; /* they belong to the plan that found them */
    size_t run;        /* an index into the plan's */
    int64_t inner_run; /* which of the file's own runs to read; 0 for the usual one */
    /* The recording that a profile is joined to, whose source is just before; or NULL. */
    const struct input_file *recording;
    struct profile_subject subject; /* if it is joined */
    bool is_recorded_too; /* a report without times, of a compiler that a recording is of */
};

struct input_run {
    int64_t number;
    char *label;     /* NULL if it has none */
    char *directory; /* the run-K directory that holds its files; NULL if none does */
    size_t place;    /* its index in the plan, if it is from one */
};

typedef ARRAY(struct input_run) run_list;

void run_list_free(run_list *runs);

/* Has either a database or at least one source. */
struct plan {
    input_files files;
    const struct input_format *wanted; /* NULL for any */
    const struct input_file *database;
    ARRAY(struct source) sources;
    run_list runs; /* of the sources, by rising number */

    message_list unusable;
    message_list duplicates;
    size_t skipped; /* files in directories that are no profile */
    const struct input_file *first_skipped;
    size_t packed_databases; /* among other files in named archives; read if nothing else is */
    const struct input_file *first_packed_database;
};

/* Free the plan whether this succeeds or not. */
bool plan_make(struct plan *plan, const char *const *inputs, size_t count,
               const struct load_options *options, struct error *error);
void plan_free(struct plan *plan);

/* Opens a plan's `database`, read-only. */
sqlite3 *input_database_open(const struct input_file *file, struct error *error);

#endif
