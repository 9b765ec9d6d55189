#include "analyzer/db/schema.h"

#include <string.h>

const struct schema_table *schema_table_find(const char *name)
{
    for (const struct schema_table *table = schema_tables; table->name != NULL; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

const struct schema_view *schema_view_find(const char *name)
{
    for (const struct schema_view *view = schema_views; view->name != NULL; view++)
        if (sqlite3_stricmp(view->name, name) == 0)
            return view;
    return NULL;
}

const char *schema_part_text(const char *name)
{
    const struct schema_part *part = schema_parts;
    while (part->name != NULL && strcmp(part->name, name) != 0)
        part++;
    return part->text;
}

const char *sql_pair_find(const struct sql_pair *pairs, const char *name)
{
    while (pairs->name != NULL && strcmp(pairs->name, name) != 0)
        pairs++;
    return pairs->text;
}

/* Without the semicolon. */
static int size_of_select(const struct schema_view *view)
{
    return (int)(strrchr(view->text, ';') - view->text);
}

char *schema_view_subquery(const char *name)
{
    const struct schema_view *view = schema_view_find(name);
    return sqlite3_mprintf("(%.*s)", size_of_select(view), view->text);
}

void schema_add_table(struct sequence *sequence, const struct schema_table *table,
                      const char *database, const char *suffix)
{
    sequence_run(sequence, "CREATE TABLE IF NOT EXISTS %s.%s%s%s", database, table->name, suffix,
                 table->definition);
    for (const struct sql_pair *index = table->indexes; index->name != NULL; index++)
        sequence_run(sequence, "CREATE INDEX IF NOT EXISTS %s.%s%s ON %s%s%s", database,
                     index->name, suffix, table->name, suffix, index->text);
}

static void insert_view(struct sequence *sequence, sqlite3_stmt *insert, const char *name,
                        const char *select, int size)
{
    if (insert == NULL)
        return;
    sqlite3_bind_text(insert, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, select, size, SQLITE_STATIC);
    sequence_next_row(sequence, insert);
    sqlite3_reset(insert);
}

/* See schema_load(). */
static bool is_schema_writable(const struct sequence *sequence)
{
    int is_writable = 0;
    sqlite3_db_config(sequence->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &is_writable);
    return is_writable != 0;
}

/* CREATE VIEW takes four times as long as this, which is SQLite's documented way to edit a schema:
 * with a new schema_version, the next statement that reads the database parses it anew. */
void schema_add_views(struct sequence *sequence, const char *database, const struct sql_pair *more)
{
    const long long version = sequence_number(sequence, "PRAGMA %s.schema_version", database);
    const long long last =
        sequence_number(sequence, "SELECT max(rowid) FROM %s.sqlite_schema", database);
    const bool was_writable = is_schema_writable(sequence);
    sqlite3_db_config(sequence->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_stmt *insert = sequence_query(sequence,
                                          "INSERT INTO %s.sqlite_schema SELECT 'view', ?1, ?1, 0, "
                                          "'CREATE VIEW ' || ?1 || ' AS ' || ?2"
                                          " WHERE NOT EXISTS (SELECT 1 FROM %s.sqlite_schema WHERE "
                                          "rowid <= %lld AND name = ?1 COLLATE NOCASE)",
                                          database, database, last);
    for (const struct schema_view *view = schema_views; view->name != NULL; view++)
        insert_view(sequence, insert, view->name, view->text, size_of_select(view));
    for (; more != NULL && more->name != NULL; more++)
        insert_view(sequence, insert, more->name, more->text, -1);
    sqlite3_finalize(insert);
    sqlite3_db_config(sequence->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, was_writable, NULL);
    sequence_run(sequence, "PRAGMA %s.schema_version = %lld", database, version + 1);
    sequence_run(sequence, "SELECT 1 FROM %s.sqlite_schema", database);
}

/* Some views of version 1 have a word that SQLite 3.34 does not know. While a schema is writable,
 * SQLite passes over what it cannot parse; today's views are used in their place anyway. */
void schema_load(struct sequence *sequence)
{
    static const char load[] = "SELECT 1 FROM sqlite_schema";
    if (sequence->failure == NULL && sqlite3_libversion_number() < 3035000 &&
        sqlite3_exec(sequence->db, load, NULL, NULL, NULL) == SQLITE_CORRUPT &&
        strstr(sqlite3_errmsg(sequence->db), "near \"MATERIALIZED\"") != NULL)
        sqlite3_db_config(sequence->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sequence_run(sequence, load);
}

bool schema_file_has_views(struct sequence *sequence)
{
    const struct schema_view *next = schema_views;
    sqlite3_stmt *row =
        sequence_query(sequence, "SELECT name, substr(sql, length('CREATE VIEW  AS ' || name) + 1)"
                                 " FROM main.sqlite_schema WHERE type = 'view' ORDER BY rowid");
    while (sequence_step(sequence, row)) {
        const char *text = sequence_text(row, 1);
        const size_t size = strlen(text);
        if (next->name != NULL && strcmp(next->name, sequence_text(row, 0)) == 0 &&
            strncmp(next->text, text, size) == 0 && next->text[size] == ';')
            next++;
    }
    return next->name == NULL;
}

int64_t schema_file_version(struct sequence *sequence)
{
    return sequence_number(sequence, "PRAGMA main.user_version");
}

static void drop_view(struct sequence *sequence, const char *name)
{
    sequence_run(sequence, "DROP VIEW IF EXISTS main.%s", name);
    if (is_schema_writable(sequence)) /* SQLite may have passed over it */
        sequence_run(sequence, "DELETE FROM main.sqlite_schema WHERE type = 'view' AND name = %Q",
                     name);
}

void schema_complete(struct sequence *sequence)
{
    sequence_run(sequence, "PRAGMA application_id = %d", SCHEMA_APPLICATION_ID);
    sequence_run(sequence, "PRAGMA user_version = %d", SCHEMA_VERSION);
    for (const struct schema_table *table = schema_tables; table->name != NULL; table++)
        schema_add_table(sequence, table, "main", "");
    for (const struct schema_view *view = schema_views; view->name != NULL; view++)
        drop_view(sequence, view->name);
    schema_add_views(sequence, "main", NULL);
}
