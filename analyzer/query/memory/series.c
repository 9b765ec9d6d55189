#include "analyzer/query/memory/series.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>
#include <sys/param.h>

enum {
    SLOTS = 1024,
    MOST_POINTS = 4 * SLOTS, /* before those that came out of order are merged */
};

#define OF_PROCESSES(source)                                                                     \
    "SELECT key, title, CASE WHEN (SELECT count(*) FROM process) > 1 THEN"                       \
    " trim(printf('%s %s', display_name, pid)) END, sampled, ending = 'died', start_ts, end_ts " \
    "FROM "                                                                                      \
    "(" source ") JOIN process USING (upid)"

#define HEAPS "(SELECT row_number() OVER (ORDER BY upid, heap) AS key, * FROM heap)"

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
};

struct loader {
    enum series_kind kind;
    series_list loaded;
    struct map numbers; /* by key, from 1 */
};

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
                                                .peak = QUERY_UNKNOWN,
                                                .least = INT64_MAX});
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
}

bool series_load(sqlite3 *db, enum series_kind kind, series_list *list, struct error *error)
{
    struct loader loader = {.kind = kind};
    const bool loaded = rows_each(db, queries[kind].heads, take_head, &loader, error) &&
                        rows_each(db, queries[kind].points, take_point, &loader, error);
    if (loader.loaded.count > 0)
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
        series->end = MAX(series->end, ARRAY_LAST(&series->points)->ts);
        ARRAY_PUSH(list, *series);
    }
    ARRAY_FREE(&loader.loaded);
    map_free(&loader.numbers);
    return loaded;
}

void series_free(series_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_one(&list->items[i]);
    ARRAY_FREE(list);
}
