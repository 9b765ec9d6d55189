#include "analyzer/query/code/stacks.h"

#include "analyzer/db/schema.h"
#include "analyzer/query/rows.h"

#include <string.h>

char *stacks_frames_query(const struct weights *weights)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    /* Where all stacks are of this kind, there is no need to find out which are. */
    sqlite3_str_appendf(
        sql,
        "SELECT s.id, caller_id, CASE WHEN NOT (is_allocator AND %d) THEN function END,"
        " file, line FROM stack s CROSS JOIN frame f ON f.id = frame_id"
        " WHERE NOT EXISTS (SELECT 1 FROM heap WHERE NOT " NOT_MAPPED ")",
        weights->has_heaps);
    EACH_MEASURE (other)
        if (other->weights && other->weights != weights && other == weights_lead(other->weights))
            sqlite3_str_appendf(sql, " AND NOT EXISTS (SELECT 1 FROM %s)",
                                other->weights->views[BY_STACK]);
    sqlite3_str_appendf(sql,
                        " OR s.id IN (WITH RECURSIVE used(id) AS (SELECT stack_id FROM %s WHERE %s"
                        " UNION SELECT caller_id FROM used JOIN stack USING (id))"
                        " SELECT id FROM used) ORDER BY s.id, position DESC",
                        weights->views[BY_STACK], weights->usual_rows);
    return sqlite3_str_finish(sql);
}

/* Each of those views ends with a condition on a table `r`. */
static char *narrow(const char *view, const char *relation, const char *function)
{
    const char *text = schema_view_find(view)->text;
    return sqlite3_mprintf("(%.*s AND r.function %s (SELECT id FROM _code_text WHERE text = %Q))",
                           (int)(strrchr(text, ';') - text), text, relation, function);
}

char *stacks_rows_of(const char *view, const char *function)
{
    return narrow(view, "IN", function);
}

char *stacks_rows_without(const char *view, const char *function)
{
    return narrow(view, "NOT NULL AND r.function NOT IN", function);
}
