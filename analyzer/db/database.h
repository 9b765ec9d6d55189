/* Recognizes and opens finished databases. */
#ifndef ANALYZER_DB_DATABASE_H
#define ANALYZER_DB_DATABASE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stddef.h>

enum database_kind {
    DATABASE_NONE,
    DATABASE_FOREIGN, /* SQLite, but another program's, or cut short within its header */
    DATABASE_OURS,    /* of any version */
};

enum {
    DATABASE_SNIFF_SIZE = 72
};

enum database_kind database_sniff(const void *start, size_t size);

/* Read-only connections, with today's tables and views whatever the file has; NULL if it is
 * damaged or too new. `name` is for messages. The first waits for an append that is writing, and
 * no later one changes what it shows (sharing.h). */
sqlite3 *database_open(const char *path, struct error *error);
sqlite3 *database_open_descriptor(int descriptor, const char *name, struct error *error);
struct page_map;
sqlite3 *database_open_version(int descriptor, struct page_map *pages, const char *name,
                               struct error *error);

/* Copies a database into an empty file. */
bool database_copy(sqlite3 *source, int descriptor, const char *name, struct error *error);

/* Where in `sql` the last error lies, or -1. */
int database_error_offset(sqlite3 *db, const char *sql);

#endif
