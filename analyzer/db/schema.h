/* The tables behind the views, and what marks a file as a passtrace database. */
#ifndef ANALYZER_DB_SCHEMA_H
#define ANALYZER_DB_SCHEMA_H

#include <sqlite3.h>

enum {
    SCHEMA_APPLICATION_ID = 0x50545243, /* "PTRC" */
    SCHEMA_VERSION = 1,
};

/* Returns an SQLite result code. */
int schema_create(sqlite3 *db);

/* Likewise. For a database that gains rows, which an earlier release's views may misread. */
int schema_renew_views(sqlite3 *db);

#endif
