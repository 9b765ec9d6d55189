#include "analyzer/query/memory/series.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/windows.h"

#include <string.h>
#include <sys/param.h>

enum {
    SLOTS = 1024,
    MOST_POINTS = 4 * SLOTS, /* before those that came out of order are merged */
};

#define OF_PROCESSES(source)                                                                      \
    "SELECT key, title, CASE WHEN (SELECT count(*) FROM process) > 1 THEN"                        \
    " trim(printf('%s %s', display_name, pid)) END, sampled, ending = 'died', start_ts, end_ts, " \
    "window_start_ts, upid "                                                                      \
    "FROM "                                                                                       \
    "(" source ") JOIN process USING (upid)"

#define HEAPS "(SELECT row_number() OVER (ORDER BY upid, heap) AS key, * FROM heap)"

/* clang-format off */
#define ACTIVITIES \
    "(SELECT upid * 8 + column1 AS key, upid, column1 AS number, column2 AS title, 0 AS sampled" \
    " FROM (SELECT upid FROM heartbeat JOIN process USING (upid) GROUP BY upid" \
    "  HAVING count(threads) > iif(max(window_start_ts) IS NULL, 10, 1))," \
    " (VALUES (0, 'CPU, % of a core'), (1, 'throttled, % of a core'), (2, 'threads')," \
    "  (3, 'descriptors'), (4, 'page faults a second'), (5, 'context switches a second')))"
/* From this heartbeat to the next; the last has the rate that led to it. */
#define RATE(total, scale) \
    "CAST(round(" scale " * coalesce((lead(" total ") OVER so_far - (" total "))" \
    " / (0.0 + lead(ts) OVER so_far - ts), (" total " - lag(" total ") OVER so_far)" \
    " / (0.0 + ts - lag(ts) OVER so_far))) AS INT)"
/* A rotation or a snapshot adds a heartbeat, and over a short time the kernel's counts are coarse. */
#define ACTIVITY_POINTS \
    "SELECT key, ts, value, value FROM (SELECT key, ts, CASE number" \
    " WHEN 0 THEN " RATE("user_dur + system_dur", "100") \
    " WHEN 1 THEN iif(max(throttled_dur) OVER whole > min(throttled_dur) OVER whole, " \
    RATE("throttled_dur", "100") ", NULL) WHEN 2 THEN threads WHEN 3 THEN descriptors" \
    " WHEN 4 THEN " RATE("minor_faults + major_faults", "1e9") \
    " ELSE " RATE("voluntary_switches + involuntary_switches", "1e9") " END AS value" \
    " FROM " ACTIVITIES " JOIN (SELECT *," \
    "  row_number() OVER (PARTITION BY upid, ts / 500000000 ORDER BY ts) AS place" \
    "  FROM heartbeat WHERE threads NOT NULL) USING (upid) WHERE number IN (2, 3) OR place = 1" \
    " WINDOW so_far AS (PARTITION BY key ORDER BY ts), whole AS (PARTITION BY key))"
/* clang-format on */

/* A thread that lost events may have changed any heap or level. */
static const char unknown_query[] =
    "SELECT upid, ts, dur FROM unknown_time"
    " UNION ALL SELECT upid, ts, dur FROM gap JOIN thread USING (utid) ORDER BY 1, 2";

/* `points` gives a key, a time, the value from then on, and the most that it was just before. */
static const struct {
    const char *heads, *points;
} queries[] = {
    [SERIES_HEAP] = {OF_PROCESSES(
                         "SELECT key, upid, heap AS title, estimated AS sampled FROM " HEAPS),
                     "SELECT key, peak_ts, peak_bytes, peak_bytes FROM " HEAPS
                     " UNION ALL SELECT key, ts, live_bytes, t.peak_bytes"
                     " FROM heap_timeline t JOIN " HEAPS " USING (upid, heap)"},
    [SERIES_RESIDENT] = {OF_PROCESSES("SELECT upid AS key, upid, 'resident' AS title, 0 AS sampled"
                                      " FROM heartbeat GROUP BY upid HAVING count(resident) > 1"),
                         "SELECT upid, ts, resident, resident FROM heartbeat"},
    [SERIES_LEVEL] = {OF_PROCESSES(
                          "SELECT id AS key, upid, name AS title, 0 AS sampled FROM counter_track"),
                      "SELECT track_id, ts, value, value FROM counter"},
    [SERIES_ACTIVITY] = {OF_PROCESSES("SELECT * FROM " ACTIVITIES), ACTIVITY_POINTS},
};

struct loader {
    enum series_kind kind;
    series_list loaded;
    struct map numbers; /* by key, from 1 */
    ARRAY(stretch_set) unknown;
    struct map unknown_by_process; /* numbers from 1 */
};

static void take_unknown(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    if (map_add(&loader->unknown_by_process, (uint64_t)row_number(row, 0),
                loader->unknown.count + 1))
        ARRAY_PUSH(&loader->unknown, (stretch_set){0});
    stretches_add(ARRAY_LAST(&loader->unknown), unknown_range(row, 1));
}

/* Heartbeats go on where events are missing. */
static bool comes_from_events(enum series_kind kind)
{
    return kind == SERIES_HEAP || kind == SERIES_LEVEL;
}

static void confine(const struct loader *loader, struct series *series, int64_t upid)
{
    series->origin = series->begin;
    if (!comes_from_events(series->kind))
        return;
    series->begin =
        picture_start((struct time_range){series->begin, series->end}, series->window_start);
    const uint64_t number = map_get(&loader->unknown_by_process, (uint64_t)upid);
    for (size_t i = 0; number != 0 && i < loader->unknown.items[number - 1].count; i++)
        stretches_add(&series->unknown, loader->unknown.items[number - 1].items[i]);
}

static void take_head(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    ARRAY_PUSH(&loader->loaded, (struct series){.kind = loader->kind,
                                                .name = row_text(row, 1),
                                                .process = row_optional_text(row, 2),
                                                .estimated = row_number(row, 3) > 0,
                                                .died = row_number(row, 4) > 0,
                                                .begin = sqlite3_column_int64(row, 5),
                                                .end = sqlite3_column_int64(row, 6),
                                                .window_start = row_number(row, 7),
                                                .peak = QUERY_UNKNOWN,
                                                .least = INT64_MAX});
    confine(loader, ARRAY_LAST(&loader->loaded), row_number(row, 8));
    map_add(&loader->numbers, (uint64_t)row_number(row, 0), loader->loaded.count);
}

static int slot_of(const struct series *series, int64_t ts)
{
    const double life = MAX((double)series->end - (double)series->begin, 1);
    const double slot = ((double)ts - (double)series->begin) / life * SLOTS;
    return (int)MIN(MAX(slot, 0), SLOTS);
}

static void append(struct series *series, struct series_point point)
{
    if (series->points.count == 0 ||
        slot_of(series, ARRAY_LAST(&series->points)->ts) != slot_of(series, point.ts)) {
        ARRAY_PUSH(&series->points, point);
        return;
    }
    struct series_point *last = ARRAY_LAST(&series->points);
    const struct series_point later = point.ts >= last->ts ? point : *last;
    *last = (struct series_point){later.ts, later.value, MAX(last->high, point.high)};
}

/* Leaves a point for each slot, in order. Of two changes at one time, the later row counts. */
static void thin(struct series *series)
{
    struct series_point *unordered = series->points.items;
    const size_t count = series->points.count;
    size_t starts[SLOTS + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[slot_of(series, unordered[i].ts) + 1]++;
    for (size_t slot = 1; slot <= SLOTS; slot++)
        starts[slot] += starts[slot - 1];
    struct series_point *ordered = memory_zeroed(count, sizeof *ordered);
    for (size_t i = 0; i < count; i++)
        ordered[starts[slot_of(series, unordered[i].ts)]++] = unordered[i];
    series->points.count = 0;
    for (size_t i = 0; i < count; i++)
        append(series, ordered[i]);
    free(ordered);
}

static void take_point(void *context, sqlite3_stmt *row)
{
    const struct loader *loader = context;
    const uint64_t number = map_get(&loader->numbers, (uint64_t)row_number(row, 0));
    const int64_t ts = row_number(row, 1);
    if (number == 0 || ts == QUERY_UNKNOWN || sqlite3_column_type(row, 2) == SQLITE_NULL)
        return;
    struct series *series = &loader->loaded.items[number - 1];
    const int64_t given = row_number(row, 2);
    const int64_t value = MAX(given, -INT64_MAX);
    const int64_t before = row_number(row, 3);
    const int64_t high = MAX(before, value);
    if (high > series->peak || (high == series->peak && ts < series->peak_ts)) {
        series->peak = high;
        series->peak_ts = ts;
    }
    series->least = MIN(series->least, value);
    series->changes++;
    append(series, (struct series_point){ts, value, high});
    if (series->points.count == MOST_POINTS)
        thin(series);
}

bool series_is_mapped(const struct series *series)
{
    return series->kind == SERIES_HEAP && strcmp(series->name, MAPPED_HEAP) == 0;
}

static int compare_peaks(const void *left, const void *right)
{
    const struct series *a = left;
    const struct series *b = right;
    if (series_is_mapped(a) != series_is_mapped(b))
        return series_is_mapped(a) ? 1 : -1;
    const int order = figure_order(a->peak, b->peak, false);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static void free_one(struct series *series)
{
    free(series->name);
    free(series->process);
    ARRAY_FREE(&series->points);
    ARRAY_FREE(&series->unknown);
}

bool series_load(sqlite3 *db, enum series_kind kind, series_list *list, struct error *error)
{
    struct loader loader = {.kind = kind};
    const bool loaded =
        (!comes_from_events(kind) || rows_each(db, unknown_query, take_unknown, &loader, error)) &&
        rows_each(db, queries[kind].heads, take_head, &loader, error) &&
        rows_each(db, queries[kind].points, take_point, &loader, error);
    if (loader.loaded.count > 0 && kind != SERIES_ACTIVITY)
        qsort(loader.loaded.items, loader.loaded.count, sizeof(struct series), compare_peaks);
    for (size_t i = 0; i < loader.loaded.count; i++) {
        struct series *series = &loader.loaded.items[i];
        if (series->points.count == 0) {
            free_one(series);
            continue;
        }
        thin(series);
        series->last = ARRAY_LAST(&series->points)->value;
        series->begin = MIN(series->begin, MIN(series->points.items[0].ts, series->peak_ts));
        series->origin = MIN(series->origin, series->begin);
        series->end = MAX(series->end, ARRAY_LAST(&series->points)->ts);
        ARRAY_PUSH(list, *series);
    }
    ARRAY_FREE(&loader.loaded);
    map_free(&loader.numbers);
    for (size_t i = 0; i < loader.unknown.count; i++)
        ARRAY_FREE(&loader.unknown.items[i]);
    ARRAY_FREE(&loader.unknown);
    map_free(&loader.unknown_by_process);
    return loaded;
}

void series_free(series_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_one(&list->items[i]);
    ARRAY_FREE(list);
}
