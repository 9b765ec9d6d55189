/* Runs a series of statements, and keeps the first failure. Later calls then do nothing. */
#ifndef ANALYZER_DB_SEQUENCE_H
#define ANALYZER_DB_SEQUENCE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct sequence {
    sqlite3 *db;
    char *failure; /* the cause, to be freed; NULL until something fails */
    int result;    /* SQLite's code for it, if the failure is SQLite's */
};

/* Formats are those of sqlite3_mprintf(). */
void sequence_fail(struct sequence *sequence, const char *format, ...);
void sequence_check(struct sequence *sequence, int result);
void sequence_run(struct sequence *sequence, const char *format, ...);

/* The first value of the first row; 0 if there is none. */
int64_t sequence_number(struct sequence *sequence, const char *format, ...);

/* Step it with sequence_step() until that is false, which finalizes it. */
sqlite3_stmt *sequence_query(struct sequence *sequence, const char *format, ...);
bool sequence_step(struct sequence *sequence, sqlite3_stmt *query);

/* "" for NULL. */
const char *sequence_text(sqlite3_stmt *query, int column);

/* Frees the failure. False if there was one; the error is then "NAME: WHAT: cause". */
bool sequence_end(struct sequence *sequence, const char *name, const char *what,
                  struct error *error);

#endif
