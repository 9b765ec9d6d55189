/* What passtrace_profile_print() and passtrace_profile_stream() give inside the program. */
#ifndef ANALYZER_QUERY_SPANS_PROFILE_H
#define ANALYZER_QUERY_SPANS_PROFILE_H

#include "analyzer/base/intern.h"
#include "format/error.h"
#include "format/profile_tree.h"

#include <sqlite3.h>

struct profile {
    int64_t pid; /* or QUERY_UNKNOWN */
    char *program;
    size_t process_count; /* with passes, in the whole input */
    struct profile_tree tree;
    struct intern_table names;
    struct profile_cost total;
    int64_t first_top_heap;
};

/* Hands over each process that has passes, in order of their start. */
bool profiles_each(sqlite3 *db, void (*take)(void *context, const struct profile *profile),
                   void *context, struct error *error);

void profile_print(const struct profile *profile, unsigned columns, FILE *out);

enum {
    STREAM_TEXTS = 4, /* the first columns; the rest are numbers */
    STREAM_COLUMNS = 14,
};

extern const char *const stream_columns[STREAM_COLUMNS];

struct stream_entry {
    const char *texts[STREAM_TEXTS];                /* NULL for none */
    int64_t numbers[STREAM_COLUMNS - STREAM_TEXTS]; /* QUERY_UNKNOWN for none */
};

/* Hands over each pass, task and collection, by process and then in order of their ends. */
bool stream_each(sqlite3 *db, void (*take)(void *context, const struct stream_entry *entry),
                 void *context, struct error *error);

#endif
