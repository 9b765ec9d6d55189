/* The new run is attached as `source`; rules.c says what to do with each of its tables. */
#include "analyzer/db/merge/merge.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/merge/functions.h"
#include "analyzer/db/migration.h"
#include "analyzer/db/schema.h"
#include "analyzer/db/sequence.h"

#include <string.h>

struct merge {
    struct sequence sequence;
    const char *name;
    struct id_move moves[ID_SPACES];
};

enum column_form {
    AS_STORED = 0,
    MOVED = 1 << 0,
    COMBINED = 1 << 1,
    KEYS_ONLY = 1 << 2,
    QUOTED = 1 << 3, /* and joined into one text */
};

static void append_column(sqlite3_str *list, const struct column_rule *rule, const char *column,
                          unsigned form)
{
    if (sqlite3_str_length(list) > 0)
        sqlite3_str_appendall(list, form & QUOTED ? " || ',' || " : ", ");
    sqlite3_str_appendall(list, form & QUOTED ? "quote(" : "(");
    if (form & MOVED && rule->space != NO_ID)
        sqlite3_str_appendf(list, "moved(%d, %s)", rule->space, column);
    else
        sqlite3_str_appendf(list, form & COMBINED && rule->combined ? rule->combined : "%s",
                            column);
    sqlite3_str_appendall(list, ")");
}

/* An expression for each column, in the table's order, for `%z`. NULL if there is none. */
static char *column_list(struct sequence *sequence, const struct table_rule *table, unsigned form)
{
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_stmt *row = sequence_query(sequence, "PRAGMA main.table_info(%s)", table->name);
    while (sequence_step(sequence, row)) {
        const char *column = sequence_text(row, 1);
        const struct column_rule *rule = column_rule_find(table, column);
        if (rule == NULL)
            sequence_fail(sequence, "%s has an unknown column, %s", table->name, column);
        else if (rule->is_key || !(form & KEYS_ONLY))
            append_column(list, rule, column, form);
    }
    sequence_check(sequence, sqlite3_str_errcode(list));
    return sqlite3_str_finish(list);
}

static int64_t last_id(struct sequence *sequence, enum id_space space)
{
    return sequence_number(sequence, "SELECT coalesce(max(id), %lld) FROM (%s)",
                           space == MARK_ID ? (long long)BEFORE_FIRST_MARK_ID : 0,
                           last_id_queries[space]);
}

static void note_ends_of_ranges(struct sequence *sequence)
{
    for (int space = RUN_ID; space < FIRST_SHARED_SPACE; space++)
        sequence_run(sequence,
                     "INSERT INTO main._run_end SELECT max(number), %d, %lld FROM main._run", space,
                     (long long)last_id(sequence, (enum id_space)space));
}

/* Makes the table that keeps a roll-up by run, or gives an older one today's columns. */
static void keep_by_run(struct sequence *sequence, const char *name)
{
    char *by_run = memory_format("_run%s", name);
    sequence_run(sequence,
                 "CREATE TABLE IF NOT EXISTS %s AS SELECT number AS run, t.* FROM _run, %s t",
                 by_run, name);
    sequence_run(sequence, "CREATE INDEX IF NOT EXISTS %s_by_run ON %s(run)", by_run, by_run);
    migration_add_columns(sequence, by_run, name);
    free(by_run);
}

/* Until it has a second run, a database keeps nothing by run. */
static void set_runs_apart(struct sequence *sequence)
{
    if (sequence_number(sequence, "SELECT count(*) FROM _run") == 1) {
        sequence_run(sequence, "CREATE TABLE _run_end(run INT, space INT, id INT,"
                               " PRIMARY KEY (space, run)) WITHOUT ROWID");
        note_ends_of_ranges(sequence);
        sequence_run(sequence, "DROP TABLE _run_summary");
    }
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == ROLL_UP)
            keep_by_run(sequence, table->name);
}

struct merge *merge_begin(int descriptor, const char *name, int (*should_stop)(void *context),
                          void *context)
{
    enum {
        STEPS_BETWEEN_QUESTIONS = 100000
    };
    struct merge *merge = memory_zeroed(1, sizeof *merge);
    struct sequence *sequence = &merge->sequence;
    merge->name = name;
    sequence_check(sequence,
                   descriptor_vfs_open(descriptor, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                       &sequence->db));
    if (sequence->failure != NULL)
        return merge;
    sqlite3_db_config(sequence->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_progress_handler(sequence->db, STEPS_BETWEEN_QUESTIONS, should_stop, context);
    sequence_check(sequence, merge_functions_add(sequence->db, merge->moves));
    schema_load(sequence);
    sequence_run(sequence, "PRAGMA journal_mode = OFF");
    sequence_run(sequence, "BEGIN");
    migration_apply(sequence);
    set_runs_apart(sequence);
    sequence_run(sequence, "COMMIT");
    return merge;
}

/* The ids and keys of a dictionary. They are computed row by row, so a path's key has the new id
 * of its parent. */
static sqlite3_stmt *query_keys(struct sequence *sequence, const struct table_rule *table,
                                const char *schema, unsigned form)
{
    return sequence_query(sequence, "SELECT id, %z FROM %s.%s WHERE %z ORDER BY id",
                          column_list(sequence, table, form | KEYS_ONLY | QUOTED), schema,
                          table->name,
                          sqlite3_mprintf(table->compared != NULL ? table->compared : "1", schema));
}

/* Gives each row of the source the id of an equal one, or else the next after `last`. */
static void match_rows(struct merge *merge, const struct table_rule *table, int64_t last)
{
    struct sequence *sequence = &merge->sequence;
    struct id_move *move = &merge->moves[table->columns[0].space];
    struct intern_table keys = {0};
    struct map ids_by_key = {0};
    sqlite3_stmt *row = query_keys(sequence, table, "main", AS_STORED);
    while (sequence_step(sequence, row)) {
        const char *key = sequence_text(row, 1);
        if (sqlite3_column_int64(row, 0) > 0)
            map_add(&ids_by_key, intern(&keys, key, strlen(key)),
                    (uint64_t)sqlite3_column_int64(row, 0));
    }
    uint64_t next = (uint64_t)last;
    row = query_keys(sequence, table, "source", MOVED);
    while (sequence_step(sequence, row)) {
        const char *key = sequence_text(row, 1);
        const uint32_t key_id = intern_find(&keys, key, strlen(key));
        const uint64_t equal = map_get(&ids_by_key, key_id);
        /* Rows that the run keeps apart stay apart, such as two paths named `(other)`. */
        if (equal != 0)
            map_remove(&ids_by_key, key_id);
        map_add(&move->known, (uint64_t)sqlite3_column_int64(row, 0), equal != 0 ? equal : ++next);
    }
    move->offset = (int64_t)next;
    map_free(&ids_by_key);
    intern_free(&keys);
}

/* OR FAIL: with the default, ABORT, SQLite prepares to undo the statement. */
static void add_table(struct merge *merge, const struct table_rule *table)
{
    struct sequence *sequence = &merge->sequence;
    const char *name = table->name;
    const struct column_rule *first = &table->columns[0];
    if (table->role == DICTIONARY || table->is_dictionary_too) {
        const int64_t last = sequence_number(sequence, "SELECT max(id) FROM main.%s", name);
        match_rows(merge, table, last);
        sequence_run(
            sequence,
            "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s WHERE moved(%d, id) > %lld", name,
            column_list(sequence, table, MOVED), name, first->space, (long long)last);
    }
    if (table->role == ROLL_UP)
        sequence_run(sequence,
                     "INSERT OR FAIL INTO main._run%s SELECT (SELECT number FROM source._run), %z"
                     " FROM source.%s",
                     name, column_list(sequence, table, MOVED), name);
    else if (table->role == ROWS_OF_A_RUN)
        sequence_run(sequence, "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s", name,
                     column_list(sequence, table, MOVED), name);
}

static void check_tables_are_known(struct sequence *sequence)
{
    sqlite3_stmt *row =
        sequence_query(sequence, "SELECT name FROM source.sqlite_schema"
                                 " WHERE type = 'table' AND name != '_run_summary'");
    while (sequence_step(sequence, row))
        if (table_rule_find(sequence_text(row, 0)) == NULL)
            sequence_fail(sequence, "the table %s is unknown", sequence_text(row, 0));
}

bool merge_add(struct merge *merge, int descriptor)
{
    struct sequence *sequence = &merge->sequence;
    sequence_run(sequence, "ATTACH '" DESCRIPTOR_VFS_PREFIX "%d' AS source", descriptor);
    sequence_run(sequence, "BEGIN");
    check_tables_are_known(sequence);
    for (int space = INPUT_ID; space < FIRST_SHARED_SPACE; space++)
        merge->moves[space].offset = last_id(sequence, (enum id_space)space);
    merge->moves[MARK_ID].offset -= BEFORE_FIRST_MARK_ID;
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        add_table(merge, table);
    note_ends_of_ranges(sequence);
    sequence_run(sequence, "COMMIT");
    sequence_run(sequence, "DETACH source");
    for (int space = FIRST_SHARED_SPACE; space < ID_SPACES; space++) {
        map_free(&merge->moves[space].known);
        merge->moves[space] = (struct id_move){0};
    }
    return sequence->failure == NULL;
}

/* Rows stay in the order in which they were first seen. */
static void combine_runs(struct sequence *sequence, const struct table_rule *table)
{
    char *keys = table->is_dictionary_too ? sqlite3_mprintf("id")
                                          : column_list(sequence, table, KEYS_ONLY | COMBINED);
    sequence_run(sequence, "DELETE FROM %s", table->name);
    sequence_run(sequence,
                 "INSERT OR FAIL INTO %s SELECT %z FROM _run%s GROUP BY %s ORDER BY min(rowid)",
                 table->name, column_list(sequence, table, COMBINED), table->name,
                 keys != NULL ? keys : "rowid");
    sqlite3_free(keys);
    if (table->afterward != NULL)
        sequence_run(sequence, "%s", table->afterward);
}

bool merge_end(struct merge *merge, struct error *error)
{
    struct sequence *sequence = &merge->sequence;
    sequence_run(sequence, "BEGIN");
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == ROLL_UP)
            combine_runs(sequence, table);
    schema_complete(sequence);
    sequence_run(sequence, "COMMIT");
    const bool merged = sequence_end(sequence, merge->name, "cannot add a run", error);
    sqlite3_close(sequence->db);
    free(merge);
    return merged;
}
