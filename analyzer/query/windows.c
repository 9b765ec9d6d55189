#include "analyzer/query/windows.h"

#include "analyzer/base/saturate.h"
#include "analyzer/query/rows.h"

#include <sys/param.h>

enum {
    WINDOWS_IN_MARGIN = 7 /* a margin then takes an eighth of a picture */
};

/* clang-format off */
/* A window follows each unknown stretch, and the process's start. */
static const char windows_query[] =
    "WITH hole AS (SELECT upid, max(ts, start_ts) AS first, min(ts + dur, end_ts) AS last, cause"
    "  FROM unknown_time JOIN process USING (upid)"
    "  WHERE utid IS NULL AND ts < end_ts AND ts + dur > start_ts),"
    " edge AS (SELECT * FROM hole UNION ALL SELECT upid, start_ts, start_ts, NULL FROM process"
    "  WHERE upid IN (SELECT upid FROM hole)),"
    " known AS (SELECT *, lead(first) OVER (PARTITION BY upid ORDER BY last) AS next FROM edge)"
    " SELECT p.upid, trim(printf('%s %s', display_name, pid)), " WALL_TIME_AT("last") ","
    "  coalesce(next, end_ts) - last AS dur, last - first, cause FROM known JOIN process p"
    " USING (upid) WHERE dur > 0 ORDER BY start_wall_time + (end_ts - start_ts) DESC, p.upid, last";
/* clang-format on */

static void take_window(void *context, sqlite3_stmt *row)
{
    known_windows *windows = context;
    ARRAY_PUSH(windows, (struct known_window){row_number(row, 0), row_text(row, 1),
                                              row_number(row, 2), row_number(row, 3),
                                              row_number(row, 4), row_optional_text(row, 5)});
}

bool known_windows_load(sqlite3 *db, known_windows *windows, struct error *error)
{
    *windows = (known_windows){0};
    return rows_each(db, windows_query, take_window, windows, error);
}

void known_windows_free(known_windows *windows)
{
    for (size_t index = 0; index < windows->count; index++) {
        free(windows->items[index].process);
        free(windows->items[index].cause);
    }
    ARRAY_FREE(windows);
}

struct time_range unknown_range(sqlite3_stmt *row, int column)
{
    const int64_t ts = MAX(sqlite3_column_int64(row, column), 0);
    return (struct time_range){ts, figure_add(ts, MAX(row_number(row, column + 1), 0))};
}

int64_t picture_start(struct time_range whole, int64_t window_start)
{
    if (window_start <= whole.start || window_start >= whole.end)
        return whole.start;
    const int64_t margin = saturating_distance(window_start, whole.end) / WINDOWS_IN_MARGIN;
    return margin < saturating_distance(whole.start, window_start) ? window_start - margin
                                                                   : whole.start;
}
