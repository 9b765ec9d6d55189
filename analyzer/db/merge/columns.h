/* Lists a table's columns for the statements of a merge, as its rule has them. */
#ifndef ANALYZER_DB_MERGE_COLUMNS_H
#define ANALYZER_DB_MERGE_COLUMNS_H

#include "analyzer/db/merge/rules.h"
#include "analyzer/db/sequence.h"

enum column_form {
    AS_STORED = 0,
    MOVED = 1 << 0,
    COMBINED = 1 << 1,
    NAMED = 1 << 2,     /* each with AS and its name */
    UNINDEXED = 1 << 3, /* each behind a `+`, so that it matches only an index that has one too */

    KEYS_ONLY = 1 << 4,
    GROUP_ONLY = 1 << 5,
    PRIMARY_KEY_ONLY = 1 << 6,
};

/* An expression for each column, in the table's order, for `%z`. NULL if there is none. */
char *column_list(struct sequence *sequence, const struct table_rule *table, unsigned form);

#endif
