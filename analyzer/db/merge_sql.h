/* Runs a series of statements, and keeps the first failure. Later calls then do nothing. */
#ifndef ANALYZER_DB_MERGE_SQL_H
#define ANALYZER_DB_MERGE_SQL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct script {
    sqlite3 *db;
    char *failure; /* the cause, to be freed; NULL until something fails */
};

/* Formats are those of sqlite3_mprintf(). */
void script_fail(struct script *script, const char *format, ...);
void script_check(struct script *script, int result);
void script_run(struct script *script, const char *format, ...);

/* The first value of the first row; 0 if there is none. */
int64_t script_number(struct script *script, const char *format, ...);

/* Step it with script_step() until that is false, which finalizes it. */
sqlite3_stmt *script_query(struct script *script, const char *format, ...);
bool script_step(struct script *script, sqlite3_stmt *query);

/* "" for NULL. */
const char *script_text(sqlite3_stmt *query, int column);

#endif
