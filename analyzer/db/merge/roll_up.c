#include "analyzer/db/merge/roll_up.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/merge/columns.h"
#include "analyzer/db/migration.h"

#include <inttypes.h>

/* A table with a primary key is found by that. Any other has an index that only a merge can use,
 * so that queries keep their plans, and their rows the order that they have in a plain import. */
void roll_up_prepare(struct sequence *sequence, const struct table_rule *table)
{
    const char *name = table->name;
    char *twin = memory_format("_run%s", name);
    sequence_run(sequence,
                 "CREATE TABLE IF NOT EXISTS %s AS SELECT number AS run, t.* FROM _run, %s t", twin,
                 name);
    sequence_run(sequence, "CREATE INDEX IF NOT EXISTS %s_by_run ON %s(run)", twin, twin);
    migration_add_columns(sequence, twin, name);
    free(twin);
    char *primary_key = column_list(sequence, table, PRIMARY_KEY_ONLY);
    char *group = column_list(sequence, table, GROUP_ONLY | UNINDEXED);
    if (primary_key == NULL && group != NULL)
        sequence_run(sequence, "CREATE INDEX IF NOT EXISTS %s_by_group ON %s(%s)", name, name,
                     group);
    sqlite3_free(primary_key);
    sqlite3_free(group);
}

void roll_up_add(struct sequence *sequence, const struct table_rule *table, bool has_twin)
{
    sequence_run(sequence, "INSERT OR FAIL INTO main._run%s SELECT %s, %z FROM source.%s%s",
                 table->name, has_twin ? "run" : "(SELECT number FROM source._run)",
                 column_list(sequence, table, MOVED), has_twin ? "_run" : "", table->name);
}

/* The rows of each group that `added` has. `_place` is the rowid of a table without a primary
 * key. */
static void gather_touched(struct sequence *sequence, const struct table_rule *table,
                           const char *added, const char *group, bool has_primary_key)
{
    sqlite3_str *equal = sqlite3_str_new(NULL);
    sqlite3_stmt *names = sequence_query(sequence, "SELECT %s FROM %s", group, added);
    for (int index = 0; index < sqlite3_column_count(names); index++) {
        const char *name = sqlite3_column_name(names, index);
        sqlite3_str_appendf(equal, "%s%st.%s IS +g.%s", index > 0 ? " AND " : "",
                            has_primary_key ? "" : "+", name, name);
    }
    sqlite3_finalize(names);
    sequence_run(sequence,
                 "CREATE TEMP TABLE touched AS SELECT %s AS _place, t.*"
                 " FROM (SELECT DISTINCT %s FROM %s) g CROSS JOIN main.%s t ON %z",
                 has_primary_key ? "0" : "t.rowid", group, added, table->name,
                 sqlite3_str_finish(equal));
}

/* Rows keep their rowids, and new ones follow, so all stay in the order of their first sight. */
static void combine(struct sequence *sequence, const struct table_rule *table, const char *added,
                    const char *group)
{
    const char *name = table->name;
    char *primary_key = column_list(sequence, table, PRIMARY_KEY_ONLY);
    const bool is_keyed = primary_key != NULL;
    const long long last =
        is_keyed ? 0 : sequence_number(sequence, "SELECT max(rowid) FROM main.%s", name);
    char *columns = column_list(sequence, table, AS_STORED);
    gather_touched(sequence, table, added, group, is_keyed);

    char *keys = column_list(sequence, table, KEYS_ONLY | COMBINED);
    sequence_run(sequence,
                 "CREATE TEMP TABLE combined AS SELECT %s AS _place, %z FROM (SELECT *"
                 " FROM temp.touched UNION ALL SELECT %lld + rowid, %s FROM %s)%s%s"
                 " ORDER BY 1",
                 keys != NULL ? "min(_place)" : "_place",
                 column_list(sequence, table, COMBINED | NAMED), last, columns, added,
                 keys != NULL ? " GROUP BY " : "", keys);
    sqlite3_free(keys);
    if (table->afterward != NULL)
        sequence_run(sequence, "%s", table->afterward);

    sequence_run(sequence, "DELETE FROM main.%s WHERE (%s) IN (SELECT %s FROM temp.touched)", name,
                 is_keyed ? primary_key : "rowid", is_keyed ? primary_key : "_place");
    sqlite3_free(primary_key);
    if (is_keyed)
        sequence_run(sequence, "INSERT OR FAIL INTO main.%s SELECT %s FROM temp.combined", name,
                     columns);
    else
        sequence_run(sequence,
                     "INSERT OR FAIL INTO main.%s(rowid, %s)"
                     " SELECT CASE WHEN _place <= %lld THEN _place END, %s FROM temp.combined",
                     name, columns, last, columns);
    sqlite3_free(columns);
    sequence_run(sequence, "DROP TABLE temp.touched");
    sequence_run(sequence, "DROP TABLE temp.combined");
}

void roll_up_combine(struct sequence *sequence, const struct table_rule *table, int64_t last_run)
{
    char *added = memory_format("main._run%s WHERE run > %" PRId64, table->name, last_run);
    char *group = column_list(sequence, table, GROUP_ONLY);
    if (group == NULL)
        sequence_run(sequence, "INSERT OR FAIL INTO main.%s SELECT %z FROM %s", table->name,
                     column_list(sequence, table, AS_STORED), added);
    else if (sequence_number(sequence, "SELECT 1 FROM %s", added))
        combine(sequence, table, added, group);
    sqlite3_free(group);
    free(added);
}
