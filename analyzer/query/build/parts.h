/* What lies inside a row of a build: a file's passes, and what a pass ran on. */
#ifndef ANALYZER_QUERY_BUILD_PARTS_H
#define ANALYZER_QUERY_BUILD_PARTS_H

#include "analyzer/query/build/build.h"

/* `file` is a name from any list: a source, a crate, an output or a profile's path. Rows have
 * `self_dur` only where the spans are timed. Free the ranking even after a failure. */
bool build_load_passes(sqlite3 *db, const char *file, struct build_ranking *passes,
                       struct error *error);

/* The pass's details, which are mostly functions, in one file. With NULL, those of all files, or
 * else the files themselves. */
bool build_load_details(sqlite3 *db, const char *file, const char *pass,
                        struct build_ranking *details, struct error *error);

#endif
