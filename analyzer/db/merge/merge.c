/* The new runs are attached as `source`; rules.c says what to do with each of its tables. */
#include "analyzer/db/merge/merge.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/merge/columns.h"
#include "analyzer/db/merge/dictionary.h"
#include "analyzer/db/merge/roll_up.h"
#include "analyzer/db/migration.h"
#include "analyzer/db/schema.h"
#include "analyzer/db/sharing/journal.h"

enum {
    OPEN_FLAGS = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
    STEPS_BETWEEN_QUESTIONS = 100000,
    /* Until this is full, a transaction leaves the file as it is. */
    IN_PLACE_CACHE_KIB = 16 << 10,
};

struct merge {
    struct sequence sequence;
    const char *name;
    int64_t last_old_run;
    struct id_move moves[ID_SPACES];
    struct journal_tie tie; /* of a merge in place */
};

static int64_t last_id(struct sequence *sequence, enum id_space space)
{
    return sequence_number(sequence, "SELECT coalesce(max(id), %lld) FROM (%s)",
                           space == MARK_ID ? (long long)BEFORE_FIRST_MARK_ID : 0,
                           last_id_queries[space]);
}

/* Of the last run. */
static void note_ends_of_ranges(struct sequence *sequence)
{
    for (int space = RUN_ID; space < FIRST_SHARED_SPACE; space++)
        sequence_run(sequence,
                     "INSERT INTO main._run_end SELECT max(number), %d, %lld FROM main._run", space,
                     (long long)last_id(sequence, (enum id_space)space));
}

/* A plain import keeps nothing by run. */
static void prepare(struct merge *merge)
{
    struct sequence *sequence = &merge->sequence;
    merge->last_old_run = last_id(sequence, RUN_ID);
    migration_apply(sequence);
    if (!sequence_number(sequence, "SELECT 1 FROM main.sqlite_schema WHERE name = '_run_end'")) {
        sequence_run(sequence, "CREATE TABLE _run_end(run INT, space INT, id INT,"
                               " PRIMARY KEY (space, run)) WITHOUT ROWID");
        note_ends_of_ranges(sequence);
        sequence_run(sequence, "DROP TABLE _run_summary");
    }
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == ROLL_UP)
            roll_up_prepare(sequence, table);
    dictionaries_prepare(sequence);
    if (schema_file_version(sequence) != SCHEMA_VERSION || !schema_file_has_views(sequence))
        schema_complete(sequence);
}

static void check_tables_are_known(struct sequence *sequence)
{
    sqlite3_stmt *row = sequence_query(sequence, "SELECT name FROM source.sqlite_schema"
                                                 " WHERE type = 'table' AND name != '_shared_id'"
                                                 " AND name NOT GLOB '_run_*'");
    while (sequence_step(sequence, row))
        if (table_rule_find(sequence_text(row, 0)) == NULL)
            sequence_fail(sequence, "the table %s is unknown", sequence_text(row, 0));
}

/* OR FAIL: with the default, ABORT, SQLite prepares to undo the statement. */
static void add_rows(struct sequence *sequence, const struct table_rule *table,
                     struct id_move *moves)
{
    const char *name = table->name;
    const enum id_space space = table->columns[0].space;
    if (table->role == ROWS_OF_A_RUN) {
        sequence_run(sequence, "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s", name,
                     column_list(sequence, table, MOVED), name);
    } else if (table->role == DICTIONARY) {
        const int64_t last = dictionary_match(sequence, table, &moves[space]);
        sequence_run(
            sequence,
            "INSERT OR FAIL INTO main.%s SELECT %z FROM source.%s WHERE moved(%d, id) > %lld", name,
            column_list(sequence, table, MOVED), name, space, (long long)last);
    } else if (table->is_dictionary_too) {
        dictionary_match(sequence, table, &moves[space]);
    }
}

/* Of the source's runs before its last. Where they have no id yet, they end as the target did. */
static void copy_ends_of_ranges(struct sequence *sequence, const struct id_move *moves)
{
    for (int space = RUN_ID; space < FIRST_SHARED_SPACE; space++)
        sequence_run(sequence,
                     "INSERT INTO main._run_end SELECT run, space, id + %lld FROM source._run_end"
                     " WHERE space = %d AND run < (SELECT max(number) FROM source._run)",
                     (long long)moves[space].offset, space);
}

static void add_source(struct merge *merge, int source)
{
    struct sequence *sequence = &merge->sequence;
    struct id_move *moves = merge->moves;
    /* After BEGIN, so that the transaction does not write to it. */
    sequence_run(sequence, "ATTACH '" DESCRIPTOR_VFS_PREFIX "%d' AS source", source);
    check_tables_are_known(sequence);
    const bool has_several = sequence_number(sequence, "SELECT count(*) > 1 FROM source._run");
    for (int space = INPUT_ID; space < FIRST_SHARED_SPACE; space++)
        moves[space].offset = last_id(sequence, (enum id_space)space);
    moves[MARK_ID].offset -= BEFORE_FIRST_MARK_ID;
    for (const struct table_rule *table = table_rules; table->name != NULL; table++) {
        add_rows(sequence, table, moves);
        if (table->role == ROLL_UP)
            roll_up_add(sequence, table, has_several);
    }
    if (has_several)
        copy_ends_of_ranges(sequence, moves);
    note_ends_of_ranges(sequence);
}

static void combine(struct merge *merge)
{
    for (const struct table_rule *table = table_rules; table->name != NULL; table++)
        if (table->role == ROLL_UP)
            roll_up_combine(&merge->sequence, table, merge->last_old_run);
}

static struct merge *merge_create(sqlite3 *db, int opened, const struct merge_job *job)
{
    struct merge *merge = memory_zeroed(1, sizeof *merge);
    *merge = (struct merge){.sequence.db = db, .name = job->name};
    sequence_check(&merge->sequence, opened);
    if (opened != SQLITE_OK)
        return merge;
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_progress_handler(db, STEPS_BETWEEN_QUESTIONS, job->should_stop, job->context);
    sequence_check(&merge->sequence, merge_functions_add(db, merge->moves));
    schema_load(&merge->sequence);
    return merge;
}

/* Closing undoes a transaction that has failed. */
static bool merge_free(struct merge *merge, struct error *error)
{
    const bool merged = sequence_end(&merge->sequence, merge->name, "cannot add a run", error);
    sqlite3_close(merge->sequence.db);
    for (int space = FIRST_SHARED_SPACE; space < ID_SPACES; space++)
        map_free(&merge->moves[space].known);
    free(merge);
    return merged;
}

struct merge *merge_begin(int target, const struct merge_job *job)
{
    sqlite3 *db = NULL;
    const int opened = descriptor_vfs_open(target, OPEN_FLAGS, &db);
    struct merge *merge = merge_create(db, opened, job);
    sequence_run(&merge->sequence, "PRAGMA journal_mode = OFF");
    sequence_run(&merge->sequence, "BEGIN");
    prepare(merge);
    return merge;
}

/* SQLite detaches only between transactions. */
bool merge_add(struct merge *merge, int source)
{
    add_source(merge, source);
    sequence_run(&merge->sequence, "COMMIT");
    sequence_run(&merge->sequence, "DETACH source");
    sequence_run(&merge->sequence, "BEGIN");
    return merge->sequence.failure == NULL;
}

bool merge_end(struct merge *merge, struct error *error)
{
    combine(merge);
    sequence_run(&merge->sequence, "COMMIT");
    return merge_free(merge, error);
}

enum merge_result merge_add_in_place(int source, int patience_ms, const struct merge_job *job,
                                     struct error *error)
{
    sqlite3 *db = NULL;
    const int opened = descriptor_vfs_open_path(job->name, OPEN_FLAGS, &db);
    if (opened == SQLITE_OK)
        sqlite3_busy_timeout(db, patience_ms);
    struct merge *merge = merge_create(db, opened, job);
    sequence_run(&merge->sequence, "PRAGMA main.cache_size = -%d", IN_PLACE_CACHE_KIB);
    sequence_run(&merge->sequence, "BEGIN EXCLUSIVE");
    journal_tie(&merge->tie, &merge->sequence);
    prepare(merge);
    add_source(merge, source);
    combine(merge);
    journal_commit(&merge->sequence);
    const bool is_busy = merge->sequence.result == SQLITE_BUSY;
    return merge_free(merge, error) ? MERGE_DONE : is_busy ? MERGE_BUSY : MERGE_FAILED;
}
