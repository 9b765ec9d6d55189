/* The new run is attached as `source`; merge_rules.c says what to do with each of its tables. */
#include "analyzer/db/merge.h"

#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/merge_functions.h"
#include "analyzer/db/merge_sql.h"
#include "analyzer/support/intern.h"
#include "analyzer/support/memory.h"

#include <string.h>

struct merge {
    struct script script;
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
static char *column_list(struct script *script, const struct table_rule *table, unsigned form)
{
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_stmt *row = script_query(script, "PRAGMA main.table_info(%s)", table->name);
    while (script_step(script, row)) {
        const char *column = script_text(row, 1);
        const struct column_rule *rule = column_rule_find(table, column);
        if (rule == NULL)
            script_fail(script, "%s has an unknown column, %s", table->name, column);
        else if (rule->is_key || !(form & KEYS_ONLY))
            append_column(list, rule, column, form);
    }
    script_check(script, sqlite3_str_errcode(list));
    return sqlite3_str_finish(list);
}

static int64_t last_id(struct script *script, enum id_space space)
{
    return script_number(script, "SELECT coalesce(max(id), %lld) FROM (%s)",
                         space == MARK_ID ? (long long)BEFORE_FIRST_MARK_ID : 0,
                         last_id_queries[space]);
}

static void note_ends_of_ranges(struct script *script)
{
    for (int space = RUN_ID; space < FIRST_SHARED_SPACE; space++)
        script_run(script, "INSERT INTO main._run_end SELECT max(number), %d, %lld FROM main._run",
                   space, (long long)last_id(script, (enum id_space)space));
}

/* Until it has a second run, a database keeps nothing by run. */
static void set_first_run_apart(struct script *script)
{
    script_run(script, "CREATE TABLE _run_end(run INT, space INT, id INT,"
                       " PRIMARY KEY (space, run)) WITHOUT ROWID");
    note_ends_of_ranges(script);
    for (const struct table_rule *table = table_rules; table->name != NULL; table++) {
        const char *name = table->name;
        if (table->role != ROLL_UP)
            continue;
        script_run(script, "DROP TABLE IF EXISTS _run%s", name);
        script_run(script, "CREATE TABLE _run%s AS SELECT number AS run, t.* FROM _run, %s t", name,
                   name);
        script_run(script, "CREATE INDEX _run%s_by_run ON _run%s(run)", name, name);
    }
}

struct merge *merge_begin(int descriptor, const char *name, int (*should_stop)(void *context),
                          void *context)
{
    enum {
        STEPS_BETWEEN_QUESTIONS = 100000
    };
    struct merge *merge = memory_zeroed(1, sizeof *merge);
    struct script *script = &merge->script;
    merge->name = name;
    script_check(script, descriptor_vfs_open(
                             descriptor, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, &script->db));
    if (script->failure != NULL)
        return merge;
    sqlite3_db_config(script->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_progress_handler(script->db, STEPS_BETWEEN_QUESTIONS, should_stop, context);
    script_check(script, merge_functions_add(script->db, merge->moves));
    script_run(script, "PRAGMA journal_mode = OFF");
    if (script_number(script, "SELECT count(*) FROM _run") == 1)
        set_first_run_apart(script);
    return merge;
}

/* The ids and keys of a dictionary. They are computed row by row, so a path's key has the new id
 * of its parent. */
static sqlite3_stmt *query_keys(struct script *script, const struct table_rule *table,
                                const char *schema, unsigned form)
{
    return script_query(script, "SELECT id, %z FROM %s.%s WHERE %z ORDER BY id",
                        column_list(script, table, form | KEYS_ONLY | QUOTED), schema, table->name,
                        sqlite3_mprintf(table->compared != NULL ? table->compared : "1", schema));
}

/* Gives each row of the source the id of an equal one, or else the next after `last`. */
static void match_rows(struct merge *merge, const struct table_rule *table, int64_t last)
{
    struct script *script = &merge->script;
    struct id_move *move = &merge->moves[table->columns[0].space];
    struct intern_table keys = {0};
    struct map ids_by_key = {0};
    sqlite3_stmt *row = query_keys(script, table, "main", AS_STORED);
    while (script_step(script, row)) {
        const char *key = script_text(row, 1);
        if (sqlite3_column_int64(row, 0) > 0)
            map_add(&ids_by_key, intern(&keys, key, strlen(key)),
                    (uint64_t)sqlite3_column_int64(row, 0));
    }
    uint64_t next = (uint64_t)last;
    row = query_keys(script, table, "source", MOVED);
    while (script_step(script, row)) {
        const char *key = script_text(row, 1);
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
    struct script *script = &merge->script;
    const char *name = table->name;
    const struct column_rule *first = &table->columns[0];
    if (table->role == DICTIONARY || table->is_dictionary_too) {
        const int64_t last = script_number(script, "SELECT max(id) FROM main.%s", name);
        match_rows(merge, table, last);
        script_run(
            script,
            "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s WHERE moved(%d, id) > %lld", name,
            column_list(script, table, MOVED), name, first->space, (long long)last);
    }
    if (table->role == ROLL_UP)
        script_run(script,
                   "INSERT OR FAIL INTO main._run%s SELECT (SELECT number FROM source._run), %z"
                   " FROM source.%s",
                   name, column_list(script, table, MOVED), name);
    else if (table->role == ROWS_OF_A_RUN)
        script_run(script, "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s", name,
                   column_list(script, table, MOVED), name);
}

static void check_tables_are_known(struct script *script)
{
    sqlite3_stmt *row = script_query(script, "SELECT name FROM source.sqlite_schema"
                                             " WHERE type = 'table' AND name != '_run_summary'");
    while (script_step(script, row))
        if (table_rule_find(script_text(row, 0)) == NULL)
            script_fail(script, "the table %s is unknown", script_text(row, 0));
}

bool merge_add(struct merge *merge, int descriptor)
{
    struct script *script = &merge->script;
    script_run(script, "ATTACH '" DESCRIPTOR_VFS_PREFIX "%d' AS source", descriptor);
    script_run(script, "BEGIN");
    check_tables_are_known(script);
    for (int space = INPUT_ID; space < FIRST_SHARED_SPACE; space++)
        merge->moves[space].offset = last_id(script, (enum id_space)space);
    merge->moves[MARK_ID].offset -= BEFORE_FIRST_MARK_ID;
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        add_table(merge, table);
    note_ends_of_ranges(script);
    script_run(script, "COMMIT");
    script_run(script, "DETACH source");
    for (int space = FIRST_SHARED_SPACE; space < ID_SPACES; space++) {
        map_free(&merge->moves[space].known);
        merge->moves[space] = (struct id_move){0};
    }
    return script->failure == NULL;
}

/* Rows stay in the order in which they were first seen. */
static void combine_runs(struct script *script, const struct table_rule *table)
{
    char *keys = table->is_dictionary_too ? sqlite3_mprintf("id")
                                          : column_list(script, table, KEYS_ONLY | COMBINED);
    script_run(script, "DELETE FROM %s", table->name);
    script_run(script,
               "INSERT OR FAIL INTO %s SELECT %z FROM _run%s GROUP BY %s ORDER BY min(rowid)",
               table->name, column_list(script, table, COMBINED), table->name,
               keys != NULL ? keys : "rowid");
    sqlite3_free(keys);
    if (table->afterward != NULL)
        script_run(script, "%s", table->afterward);
}

bool merge_end(struct merge *merge, struct error *error)
{
    struct script *script = &merge->script;
    script_run(script, "BEGIN");
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == ROLL_UP)
            combine_runs(script, table);
    script_run(script, "COMMIT");
    const bool merged = script->failure == NULL ||
                        error_set(error, "%s: cannot add a run: %s", merge->name, script->failure);
    sqlite3_close(script->db);
    free(script->failure);
    free(merge);
    return merged;
}
