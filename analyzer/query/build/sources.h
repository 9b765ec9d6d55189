/* The lists of a build that are about its sources: files, headers, templates and functions. */
#ifndef ANALYZER_QUERY_BUILD_SOURCES_H
#define ANALYZER_QUERY_BUILD_SOURCES_H

#include "analyzer/query/build/build.h"

bool build_load_sources(sqlite3 *db, struct build_request request, struct build *build,
                        struct error *error);

#endif
