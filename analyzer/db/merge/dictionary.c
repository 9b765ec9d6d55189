#include "analyzer/db/merge/dictionary.h"

#include "analyzer/db/merge/columns.h"

/* For `%z`. */
static char *compared_rows(const struct table_rule *table, const char *schema)
{
    return sqlite3_mprintf(
        "%s.%s WHERE (%z)", schema, table->name,
        sqlite3_mprintf(table->compared != NULL ? table->compared : "1", schema));
}

/* Of the rows whose id is past `last`. The first of equal rows is the one to be found. */
static void note_keys(struct sequence *sequence, const struct table_rule *table, unsigned form,
                      int64_t last)
{
    const enum id_space space = table->columns[0].space;
    char *id = form & MOVED ? sqlite3_mprintf("moved(%d, id)", space) : sqlite3_mprintf("id");
    sequence_run(sequence,
                 "INSERT OR IGNORE INTO main._shared_id SELECT key_of(%d, %z), %s FROM %z"
                 " AND %s > %lld ORDER BY 1, 2",
                 space, column_list(sequence, table, form | KEYS_ONLY), id,
                 compared_rows(table, form & MOVED ? "source" : "main"), id, (long long)last);
    sqlite3_free(id);
}

void dictionaries_prepare(struct sequence *sequence)
{
    if (sequence_number(sequence, "SELECT 1 FROM main.sqlite_schema WHERE name = '_shared_id'"))
        return;
    sequence_run(sequence, "CREATE TABLE main._shared_id(shared_key BLOB PRIMARY KEY,"
                           " shared_id INT) WITHOUT ROWID");
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == DICTIONARY || table->is_dictionary_too)
            note_keys(sequence, table, AS_STORED, 0);
}

int64_t dictionary_match(struct sequence *sequence, const struct table_rule *table,
                         struct id_move *move)
{
    /* The new rows of a roll-up wait in its twin until the merge ends. */
    const int64_t stored = sequence_number(sequence, "SELECT max(id) FROM main.%s", table->name);
    const int64_t last = stored > move->offset ? stored : move->offset;
    map_free(&move->known);
    *move = (struct id_move){0};
    uint64_t next = (uint64_t)last;
    struct map taken = {0};
    /* Keys are computed row by row, so that of a path has the new id of its parent. */
    sqlite3_stmt *row = sequence_query(
        sequence,
        "SELECT id, (SELECT shared_id FROM main._shared_id WHERE shared_key = key_of(%d, %z))"
        " FROM %z ORDER BY id",
        table->columns[0].space, column_list(sequence, table, MOVED | KEYS_ONLY),
        compared_rows(table, "source"));
    while (sequence_step(sequence, row)) {
        const uint64_t equal = (uint64_t)sqlite3_column_int64(row, 1);
        /* Rows that the run keeps apart stay apart, such as two paths named `(other)`. */
        const bool is_shared = equal != 0 && map_add(&taken, equal, 1);
        map_add(&move->known, (uint64_t)sqlite3_column_int64(row, 0), is_shared ? equal : ++next);
    }
    map_free(&taken);
    move->offset = (int64_t)next;
    if (next != (uint64_t)last)
        note_keys(sequence, table, MOVED, last);
    return last;
}
