/* The words that could complete what the shell's user is typing. */
#ifndef ANALYZER_FRONTEND_SQL_WORDS_H
#define ANALYZER_FRONTEND_SQL_WORDS_H

#include <sqlite3.h>
#include <stddef.h>

struct sql_words {
    char **items; /* sorted and distinct */
    size_t count;
    size_t capacity;
    const char *typed; /* in the caller's text */
    size_t typed_size;
};

/* `text` is the whole statement, since the views after the cursor tell which columns fit. */
struct sql_words sql_words_find(sqlite3 *db, const char *text, size_t cursor);

/* What all the words go on with, to be freed. */
char *sql_words_addition(const struct sql_words *words);

void sql_words_free(struct sql_words *words);

#endif
