#include "analyzer/query/memory/last_state.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <inttypes.h>
#include <string.h>

#define OF_PROCESS " WHERE upid = (SELECT upid FROM chosen)"
#define FULLEST_HEAP OF_PROCESS " AND " NOT_MAPPED " ORDER BY end_bytes DESC, heap LIMIT 1"

static const char select_heartbeat[] = "SELECT wall_time, resident, cgroup_usage, cgroup_limit"
                                       " FROM heartbeat" OF_PROCESS " ORDER BY ts DESC LIMIT 1";

static const char select_heap[] = "SELECT heap, end_bytes, end_count, live_coverage"
                                  " FROM heap JOIN process USING (upid)" FULLEST_HEAP;

/* Three paths, each by its last three names. */
static const char select_paths[] =
    "SELECT coalesce(CASE WHEN c.depth > 2 THEN '... > ' ELSE '' END"
    "  || coalesce(a.name || ' > ', '') || coalesce(b.name || ' > ', '') || c.name,"
    "  '(outside any span)'), end_bytes, end_count"
    " FROM (SELECT * FROM heap_path" OF_PROCESS " AND end_bytes > 0"
    "  AND heap = (SELECT heap FROM heap" FULLEST_HEAP ")"
    "  ORDER BY end_bytes DESC, path_id LIMIT 3)"
    " LEFT JOIN call_tree c ON c.id = path_id LEFT JOIN call_tree b ON b.id = c.parent_id"
    " LEFT JOIN call_tree a ON a.id = b.parent_id ORDER BY end_bytes DESC, path_id";

static const char select_labels[] =
    "SELECT group_concat(key || '=' || value, ', ') FROM label" OF_PROCESS;

static const char *coverage_caveat(const char *coverage)
{
    if (strcmp(coverage, "window") == 0)
        return ", of the kept window only";
    if (strcmp(coverage, "since_fork") == 0)
        return ", since the fork";
    if (strcmp(coverage, "paused") == 0)
        return ", without the blocks that a pause or another mode hid";
    return strcmp(coverage, "lossy") == 0 ? ", inexact: some calls are missing" : "";
}

static struct holding row_holding(sqlite3_stmt *row)
{
    return (struct holding){row_text(row, 0), row_number(row, 1), row_number(row, 2), ""};
}

static void take_heap_holding(void *context, sqlite3_stmt *row)
{
    struct holding *heap = context;
    char *coverage = row_text(row, 3);
    *heap = row_holding(row);
    heap->caveat = coverage_caveat(coverage);
    free(coverage);
}

static void take_heartbeat(void *context, sqlite3_stmt *row)
{
    struct last_state *state = context;
    state->wall_time = row_number(row, 0);
    state->resident = row_number(row, 1);
    state->cgroup_usage = row_number(row, 2);
    state->cgroup_limit = row_number(row, 3);
}

static void take_heap(void *context, sqlite3_stmt *row)
{
    struct last_state *state = context;
    take_heap_holding(&state->heap, row);
}

static void take_path(void *context, sqlite3_stmt *row)
{
    struct last_state *state = context;
    ARRAY_PUSH(&state->paths, row_holding(row));
}

static void take_labels(void *context, sqlite3_stmt *row)
{
    struct last_state *state = context;
    state->labels = row_optional_text(row, 0);
}

bool last_state_load(sqlite3 *db, int64_t upid, struct last_state *state, struct error *error)
{
    static const struct {
        const char *select;
        void (*take)(void *context, sqlite3_stmt *row);
    } parts[] = {
        {select_heartbeat, take_heartbeat},
        {select_heap, take_heap},
        {select_paths, take_path},
        {select_labels, take_labels},
    };
    *state = (struct last_state){.wall_time = QUERY_UNKNOWN,
                                 .resident = QUERY_UNKNOWN,
                                 .cgroup_usage = QUERY_UNKNOWN,
                                 .cgroup_limit = QUERY_UNKNOWN};
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(parts); i++) {
        char *sql =
            memory_format("WITH chosen(upid) AS (VALUES (%" PRId64 ")) %s", upid, parts[i].select);
        loaded = rows_each(db, sql, parts[i].take, state, error);
        free(sql);
    }
    return loaded;
}

void holdings_free(holding_list *holdings)
{
    for (size_t i = 0; i < holdings->count; i++)
        free(holdings->items[i].name);
    ARRAY_FREE(holdings);
}

void last_state_free(struct last_state *state)
{
    holdings_free(&state->paths);
    free(state->heap.name);
    free(state->labels);
}

bool highest_heap_load(sqlite3 *db, struct holding *peak, struct error *error)
{
    *peak = (struct holding){0};
    return rows_each(db,
                     "SELECT heap, peak_bytes, peak_count, live_coverage"
                     " FROM heap JOIN process USING (upid) WHERE " NOT_MAPPED
                     " AND NOT EXISTS (SELECT 1 FROM heap WHERE peak_bytes IS NULL)"
                     " ORDER BY 2 DESC, 1 LIMIT 1",
                     take_heap_holding, peak, error);
}

static void take_part(void *context, sqlite3_stmt *row)
{
    holding_list *parts = context;
    struct holding part;
    take_heap_holding(&part, row);
    ARRAY_PUSH(parts, part);
}

bool resident_parts_load(sqlite3 *db, holding_list *parts, struct error *error)
{
    *parts = (holding_list){0};
    return rows_each(db,
                     "SELECT part, bytes, NULL, live_coverage FROM resident_part JOIN"
                     " (SELECT * FROM process ORDER BY peak_resident DESC LIMIT 1) USING (upid)"
                     " ORDER BY part = '" UNEXPLAINED_PART "', bytes DESC, part",
                     take_part, parts, error);
}
