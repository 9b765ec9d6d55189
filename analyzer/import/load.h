/* Turns the INPUTs of a command line into a database (spec/sql.md).
 *
 * An INPUT is a trace, a ring file, a compiler's profile, a directory (searched recursively), `-`,
 * an archive or a database, told apart by content. A database must be the only INPUT. An INPUT that
 * does not exist is an error; a file that cannot be used is a warning, unless no file can. Messages
 * may hold any bytes. */
#ifndef ANALYZER_IMPORT_LOAD_H
#define ANALYZER_IMPORT_LOAD_H

#include "analyzer/base/array.h"
#include "analyzer/sink/filter.h"
#include "analyzer/symbols/resolver.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct load_options {
    bool spans;       /* fill `span` and `mark` too; else only the roll-ups, which is faster */
    bool stacks;      /* fill `stack` and `stack_alloc` too */
    bool allocations; /* and `allocation` */
    bool only_paths;  /* without `spans`: see sink_keep_only_paths() */
    bool in_place;    /* for load_list_traces(): they will be changed, so none is unpacked */
    /* For a command that reads spans only through build_load(). Where it can, the load fills this
     * and keeps no spans. May be NULL. */
    struct build_costs *build_costs;
    struct resolver_options symbols;
    const char *format; /* the only one to read, by name; NULL tells each file's by content */
    const char *run;    /* the number or label of the only run to read; NULL for all */

    /* For load_import(). */
    bool replace;      /* an existing passtrace database */
    bool append;       /* to one, or else create it */
    const char *label; /* of the new runs; may be NULL */
    struct sink_filter filter;

    /* Called many times a second with bytes of input, of which the total is 0 while a pipe is
     * read; false cancels the load. May be NULL. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    /* One line, without a newline; a few in all, however many files there are. May be NULL. */
    void (*warn)(void *context, const char *message);
    /* Whether to pass over a file, as if it were not there. May be NULL. */
    bool (*skips)(void *context, const char *path);
    void *context;
};

/* A read-only connection, to be closed with sqlite3_close(); NULL on failure or when cancelled.
 * It leaves no file behind, and warns if it sums several runs. */
sqlite3 *load_open(const char *const *inputs, size_t count, const struct load_options *options,
                   struct error *error);

/* Writes the database `target`, which appears or changes whole or not at all. */
bool load_import(const char *const *inputs, size_t count, const char *target,
                 const struct load_options *options, struct error *error);

static inline bool load_is_cancelled(const struct load_options *options)
{
    return options->progress != NULL && !options->progress(options->context, 0, 0);
}

enum file_origin {
    ORIGIN_PLAIN,
    ORIGIN_NAMED_ARCHIVE, /* unpacked from an INPUT */
    ORIGIN_INNER_ARCHIVE, /* unpacked from one of several members of an INPUT */
    ORIGIN_FOUND_ARCHIVE, /* unpacked from a file in a directory */
};

struct input_file {
    char *path; /* to open */
    char *name; /* to show; differs from the path for pipes and what was unpacked */
    int spool;  /* the descriptor that keeps a pipe's copy alive, or -1 */
    bool named; /* given as an INPUT, not found in a directory */
    enum file_origin origin;
};

typedef ARRAY(struct input_file) input_files;

/* Lists the files to give to trace_open(): each file named, whatever it holds, and the traces in
 * each directory, without the ring files and parts that those read themselves. Uses only
 * `in_place` and the callbacks. False if there is none. Free the list either way. */
bool load_list_traces(const char *const *inputs, size_t count, const struct load_options *options,
                      input_files *traces, struct error *error);
void input_files_free(input_files *files);

#endif
