#include "analyzer/query/memory/life.h"

#include "analyzer/query/rows.h"

/* clang-format off */
#define LAST(column) "(SELECT " column " FROM own WHERE " column " NOT NULL ORDER BY ts DESC)"

static const char life_query[] =
    "WITH own AS (SELECT * FROM heartbeat WHERE upid = %lld) SELECT max(ts) - min(ts),"
    " max(resident), (SELECT wall_time FROM own ORDER BY resident DESC, ts), " LAST("resident") ","
    " max(user_dur + system_dur), max(major_faults), " LAST("threads") ", max(threads), "
    LAST("descriptors") ", max(descriptors) FROM own";

static const char steps_query[] =
    "SELECT CAST(%d * (ts - first) / (last - first + 1.0) AS INT), max(resident) FROM (SELECT ts,"
    " resident, min(ts) OVER () AS first, max(ts) OVER () AS last FROM heartbeat"
    " WHERE upid = %lld) GROUP BY 1";

/* A step that crosses the window's start counts towards the window. */
static const char throttled_query[] =
    "SELECT " KNOWN_SUM("gain") ", " KNOWN_SUM("periods") ","
    " iif(window_start_ts, CAST(total(gain * (ts > window_start_ts)) AS INT), NULL),"
    " max(wall_time) FROM (SELECT upid, ts, wall_time,"
    "  throttled_dur - lag(throttled_dur) OVER so_far AS gain,"
    "  throttled_periods - lag(throttled_periods) OVER so_far AS periods"
    "  FROM heartbeat WHERE throttled_dur NOT NULL WINDOW so_far AS (PARTITION BY upid ORDER BY ts))"
    " JOIN process USING (upid) WHERE gain > 0 GROUP BY upid ORDER BY 1 DESC LIMIT 1";
/* clang-format on */

static void take_life(void *context, sqlite3_stmt *row)
{
    *(struct life *)context = (struct life){
        .dur = row_number(row, 0),
        .highest_resident = row_number(row, 1),
        .highest_wall_time = row_number(row, 2),
        .last_resident = row_number(row, 3),
        .cpu_dur = row_number(row, 4),
        .major_faults = row_number(row, 5),
        .threads = row_number(row, 6),
        .most_threads = row_number(row, 7),
        .descriptors = row_number(row, 8),
        .most_descriptors = row_number(row, 9),
    };
}

static void take_step(void *context, sqlite3_stmt *row)
{
    const int64_t step = row_number(row, 0);
    if (step >= 0 && step < LIFE_STEPS)
        ((struct life *)context)->resident[step] = row_number(row, 1);
}

bool life_load(sqlite3 *db, int64_t upid, struct life *life, struct error *error)
{
    if (!rows_formatted(db, take_life, life, error, life_query, (long long)upid))
        return false;
    for (int step = 0; step < LIFE_STEPS; step++)
        life->resident[step] = QUERY_UNKNOWN;
    return rows_formatted(db, take_step, life, error, steps_query, LIFE_STEPS, (long long)upid);
}

static void take_throttled(void *context, sqlite3_stmt *row)
{
    *(struct throttled *)context = (struct throttled){row_number(row, 0), row_number(row, 1),
                                                      row_number(row, 2), row_number(row, 3)};
}

bool throttled_load(sqlite3 *db, struct throttled *throttled, struct error *error)
{
    *throttled = (struct throttled){0};
    return rows_each(db, throttled_query, take_throttled, throttled, error);
}
