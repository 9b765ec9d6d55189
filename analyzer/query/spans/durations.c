#include "analyzer/query/spans/durations.h"

#include "analyzer/query/rows.h"

#include <math.h>
#include <sys/param.h>

static void take_summary(void *context, sqlite3_stmt *row)
{
    static const enum figure figures[] = {FIGURE_CALLS,    FIGURE_MIN_DUR,  FIGURE_MAX_DUR,
                                          FIGURE_P50_DUR,  FIGURE_P95_DUR,  FIGURE_P99_DUR,
                                          FIGURE_P999_DUR, FIGURE_P9999_DUR};
    struct durations *durations = context;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        durations->cost.figures[figures[i]] = row_number(row, (int)i);
}

static void take_bucket(void *context, sqlite3_stmt *row)
{
    struct durations *durations = context;
    ARRAY_PUSH(&durations->buckets, (struct duration_bucket){row_number(row, 0), row_number(row, 1),
                                                             row_number(row, 2)});
}

static void take_call(void *context, sqlite3_stmt *row)
{
    struct durations *durations = context;
    ARRAY_PUSH(&durations->slowest, (struct slow_call){row_number(row, 0), row_number(row, 1),
                                                       row_optional_text(row, 2)});
}

bool durations_load(sqlite3 *db, const char *name, struct durations *durations, struct error *error)
{
    static const struct {
        const char *select, *order;
        void (*take)(void *context, sqlite3_stmt *row);
    } queries[] = {
        {"calls, min_dur, max_dur, " PERCENTILE_COLUMNS " FROM summary", "1", take_summary},
        {"min_dur, max_dur, calls FROM duration_histogram", "1", take_bucket},
        {"span_id, dur, (SELECT detail FROM span WHERE id = span_id) FROM "
         "slowest_span",
         "2 DESC, 1", take_call},
    };
    *durations = (struct durations){.cost = cost_unknown()};
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(queries); i++) {
        char *sql = sqlite3_mprintf("SELECT %s WHERE name = %Q ORDER BY %s", queries[i].select,
                                    name, queries[i].order);
        loaded = rows_each(db, sql, queries[i].take, durations, error);
        sqlite3_free(sql);
    }
    return loaded;
}

void durations_free(struct durations *durations)
{
    for (size_t i = 0; i < durations->slowest.count; i++)
        free(durations->slowest.items[i].detail);
    ARRAY_FREE(&durations->slowest);
    ARRAY_FREE(&durations->buckets);
}

static double log_of(const struct durations *durations, enum figure figure)
{
    return log((double)MAX(durations->cost.figures[figure], 1));
}

void durations_spread(const struct durations *durations, int64_t *bins, size_t bin_count)
{
    const double low = log_of(durations, FIGURE_MIN_DUR);
    const double width = log_of(durations, FIGURE_MAX_DUR) - low;
    for (size_t i = 0; i < durations->buckets.count; i++) {
        const struct duration_bucket *bucket = &durations->buckets.items[i];
        const double middle = ((double)bucket->min_dur + (double)bucket->max_dur) / 2;
        const double part = width > 0 ? (log(MAX(middle, 1)) - low) / width : 0;
        int64_t *bin = &bins[(size_t)MIN(MAX(part, 0) * (double)bin_count, (double)bin_count - 1)];
        *bin = figure_add(*bin, bucket->calls);
    }
}

int64_t durations_at(const struct durations *durations, double part)
{
    if (part <= 0 || part >= 1)
        return durations->cost.figures[part <= 0 ? FIGURE_MIN_DUR : FIGURE_MAX_DUR];
    const double low = log_of(durations, FIGURE_MIN_DUR);
    return llround(exp(low + part * (log_of(durations, FIGURE_MAX_DUR) - low)));
}
