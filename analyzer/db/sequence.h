/* How passtrace runs its own SQL: a series of statements that keeps the first failure. Later calls
 * then do nothing, and find nothing. */
#ifndef ANALYZER_DB_SEQUENCE_H
#define ANALYZER_DB_SEQUENCE_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct sequence {
    sqlite3 *db;
    char *failure; /* the cause, to be freed; NULL until something fails */
    int result;    /* SQLite's code for it, if the failure is SQLite's */
    ARRAY(struct kept_statement) kept;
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

/* For a look-up that is made often: `sql` must be a constant, whose address finds its prepared
 * statement. Gives the first row, or NULL; it is valid until `sql` runs again. */
sqlite3_stmt *sequence_row(struct sequence *sequence, const char *sql, const int64_t *values,
                           size_t count);
#define SEQUENCE_ROW(sequence, sql, ...)                        \
    sequence_row(sequence, sql, (const int64_t[]){__VA_ARGS__}, \
                 COUNT_OF(((const int64_t[]){__VA_ARGS__})))

/* The same statement at its next row, or NULL. */
sqlite3_stmt *sequence_next_row(struct sequence *sequence, sqlite3_stmt *row);

/* "" for NULL. */
const char *sequence_text(sqlite3_stmt *query, int column);

/* Takes every look-up off its row, and forgets the failure. */
void sequence_reset(struct sequence *sequence);

void sequence_free(struct sequence *sequence);

/* Frees it too. False if there was a failure; the error is then "NAME: WHAT: cause". */
bool sequence_end(struct sequence *sequence, const char *name, const char *what,
                  struct error *error);

#endif
