#include "analyzer/query/timeline/facts.h"

#include "analyzer/query/rows.h"

struct span_facts timeline_facts(struct timeline_reader *reader, int64_t id)
{
    static const char sql[] =
        "SELECT self_dur, s.alloc_bytes, alloc_count, coalesce(p.cpu_dur, t.cpu_dur),"
        " coalesce(p.gc_dur, t.gc_dur), t.pass_id FROM (SELECT ?1 AS wanted)"
        " LEFT JOIN (SELECT * FROM span WHERE id = ?1) s"
        " LEFT JOIN (SELECT * FROM pass WHERE id = ?1) p"
        " LEFT JOIN (SELECT * FROM task WHERE id = ?1) t";
    sqlite3_stmt *row = TIMELINE_ROW(reader, sql, id);
    int64_t values[6];
    for (int i = 0; i < (int)COUNT_OF(values); i++)
        values[i] = row != NULL ? row_number(row, i) : QUERY_UNKNOWN;
    return (struct span_facts){values[0], values[1], values[2], values[3], values[4], values[5]};
}

void timeline_each_argument(struct timeline_reader *reader, int64_t id,
                            void (*take)(void *context, const char *key, const char *value),
                            void *context)
{
    static const char sql[] = "SELECT coalesce(key, ''), coalesce(display_value, 'null') FROM args"
                              " WHERE arg_set_id = (SELECT arg_set_id FROM span WHERE id = ?)"
                              " AND key != 'args.detail'"; /* shown as the detail */
    for (sqlite3_stmt *row = TIMELINE_ROW(reader, sql, id); row != NULL;
         row = sequence_next_row(&reader->sql, row))
        take(context, (const char *)sqlite3_column_text(row, 0),
             (const char *)sqlite3_column_text(row, 1));
}

/* A selection numbers the stacks anew, but leaves the samples as they are. */
void timeline_each_frame(struct timeline_reader *reader, int64_t stack,
                         bool (*take)(void *context, const char *function, const char *file,
                                      int64_t line),
                         void *context)
{
    static const char sql[] =
        "SELECT iif(caller_id < s.id, caller_id, 0), coalesce(function, '(unknown)'), file, line"
        " FROM main.stack s LEFT JOIN main.frame f ON f.id = frame_id WHERE s.id = ?"
        " ORDER BY position";
    while (stack != 0) {
        sqlite3_stmt *row = TIMELINE_ROW(reader, sql, stack);
        for (stack = 0; row != NULL; row = sequence_next_row(&reader->sql, row)) {
            stack = sqlite3_column_int64(row, 0);
            if (!take(context, (const char *)sqlite3_column_text(row, 1),
                      (const char *)sqlite3_column_text(row, 2), row_number(row, 3)))
                return;
        }
    }
}

struct thread_facts timeline_thread_facts(struct timeline_reader *reader, int64_t utid)
{
    sqlite3_stmt *row =
        TIMELINE_ROW(reader, "SELECT cpu_dur, runnable_dur FROM main.thread WHERE utid = ?", utid);
    return row != NULL ? (struct thread_facts){row_number(row, 0), row_number(row, 1)}
                       : (struct thread_facts){QUERY_UNKNOWN, QUERY_UNKNOWN};
}

int64_t timeline_wall_time(struct timeline_reader *reader, int64_t upid, int64_t ts)
{
    static const char sql[] =
        "SELECT ?2 + coalesce((SELECT wall_time - ts FROM main._heartbeat WHERE upid = ?1 AND ts "
        "<= ?2"
        " ORDER BY ts DESC), start_wall_time - start_ts) AS wall_time FROM _process"
        " WHERE upid = ?1 AND wall_time BETWEEN 0 AND 1 << 62";
    sqlite3_stmt *row = TIMELINE_ROW(reader, sql, upid, ts);
    return row != NULL ? row_number(row, 0) : QUERY_UNKNOWN;
}

int64_t timeline_slowest(struct timeline_reader *reader, const char *name, int64_t path_id,
                         const char *detail)
{
    return sequence_number(
        &reader->sql,
        "WITH wanted(name) AS (SELECT id FROM _name WHERE text = %Q), found(choice, id) AS ("
        " SELECT 1, slowest FROM _detail_summary r WHERE %d AND name IN wanted"
        "  AND (SELECT text FROM _detail WHERE id = r.detail) = %Q"
        " UNION ALL SELECT 2, slowest FROM _path WHERE id = %lld AND name IN wanted"
        " UNION ALL SELECT 3, span_id FROM _slowest WHERE name IN wanted)"
        " SELECT id FROM found CROSS JOIN _span USING (id) WHERE ts NOT NULL"
        " ORDER BY choice, dur DESC, id LIMIT 1",
        name, detail != NULL, detail, (long long)path_id);
}
