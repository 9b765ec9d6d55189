/* Writes a database in other tools' formats (docs/explore/export.md). */
#ifndef ANALYZER_EXPORT_EXPORT_H
#define ANALYZER_EXPORT_EXPORT_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

enum export_format {
    EXPORT_CHROME,
    EXPORT_FOLDED,
    EXPORT_PPROF,
    EXPORT_TABLES,
};

enum export_key {
    EXPORT_BY_PATH,
    EXPORT_BY_STACK,
};

enum export_value {
    EXPORT_TIME,
    EXPORT_CALLS,
    EXPORT_ALLOC,
    EXPORT_ALLOC_COUNT,
    EXPORT_PEAK,
    EXPORT_LEAKED,
    EXPORT_VALUE_COUNT,
    EXPORT_FIRST_KNOWN = EXPORT_VALUE_COUNT,
};

/* As on the command line; ends with NULL. */
extern const char *const export_value_names[];

struct export_options {
    enum export_format format;
    const char *target; /* "-" for standard output */
    bool replace;

    /* For folded stacks and pprof. */
    enum export_key by;
    enum export_value value;
    bool overlapping;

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
