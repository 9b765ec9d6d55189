#include "analyzer/query/code/stacks.h"

#include "analyzer/query/rows.h"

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

char *stacks_call_sites(const struct measure *measure)
{
    const struct weights *weights = measure->weights;
    if (!stacks_tell_call_sites(measure))
        return sqlite3_mprintf("%s", weights->call_sites);
    const char *first = measure->weight;
    const char *second = measure_companion(measure)->weight;
    /* An instruction counts once for a stack, however often it recurs there. */
    return sqlite3_mprintf(
        "(WITH RECURSIVE own AS MATERIALIZED (SELECT stack_id, total(%s) AS a, total(%s) AS b,"
        " max(%s) AS estimated FROM %s WHERE %s GROUP BY 1),"
        " up(stack_id, id) AS (SELECT stack_id, stack_id FROM own WHERE a > 0 OR b > 0 UNION ALL"
        " SELECT stack_id, caller_id FROM up JOIN stack USING (id) WHERE caller_id < id)"
        " SELECT path AS module, build_id, address, max(estimated) AS estimated,"
        " CAST(total(a) AS INT) AS %s, CAST(total(b) AS INT) AS %s"
        " FROM (SELECT DISTINCT stack_id, frame_id FROM up JOIN stack USING (id))"
        " JOIN own USING (stack_id) JOIN frame f ON f.id = frame_id AND position = 0"
        " JOIN (SELECT DISTINCT id, path, build_id FROM module) m ON m.id = module_id"
        " GROUP BY frame_id)",
        first, second, weights->has_heaps ? "estimated" : "0", weights->views[BY_STACK],
        weights->usual_rows, first, second);
}
