/* Writes a database in other tools' formats (docs/explore/export.md). */
#ifndef ANALYZER_EXPORT_EXPORT_H
#define ANALYZER_EXPORT_EXPORT_H

#include "analyzer/diff/diff.h"
#include "analyzer/model/measure.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

struct export_job;

/* It has one of the two functions. */
struct export_format {
    void (*write)(struct export_job *job, FILE *out);
    void (*write_directory)(struct export_job *job, const char *directory);
    bool has_stacks; /* it is written from a stack_tree, and so takes a key and a value */
    bool has_lines;  /* its frames have a file and a line */
    bool takes_base; /* it can show what changed */
    bool judges;     /* and tell that from noise, for which it needs each run apart */
    bool is_gzipped; /* whatever the target's name */
};

/* As --to spells them. The file NAME.c defines NAME_export. */
#define EACH_EXPORT(ROW) ROW(chrome) ROW(folded) ROW(html) ROW(pprof) ROW(svg) ROW(tables)

#define EXPORT_DECLARATION(name) extern const struct export_format name##_export;
EACH_EXPORT(EXPORT_DECLARATION)

struct export_options {
    const struct export_format *format;
    const char *target; /* "-" for standard output */
    bool replace;

    /* For a format with stacks. */
    enum row_key by;
    const char *value; /* a measure or a counter; NULL for the first that the input has */
    bool overlapping;

    /* For a format that takes a base. It was loaded and selected as the inputs were. */
    sqlite3 *base; /* NULL if there is none */
    const char *base_name;
    struct diff_side old_runs, new_runs; /* for a format that judges; they need only roll-ups */

    /* For a heading. Any bytes. */
    const char *inputs_name;
    const char *selection; /* as options; NULL if there is none */

    const char *machine; /* for tables; NULL takes each input's own */

    /* Called many times a second with the bytes written; false cancels the export. */
    bool (*progress)(void *context, uint64_t written);
    void (*warn)(void *context, const char *message);
    void *context;
};

/* Tells, before the inputs are read, whether the target can be made. */
bool export_check_target(const struct export_options *options, struct error *error);

/* The target appears whole or not at all. */
bool export_write(sqlite3 *db, const struct export_options *options, struct error *error);

#endif
