/* SQLite sorts the spans into their groups, on disk if need be, and one group is summed at a time.
 */
#include "analyzer/query/spans/by_argument.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

enum {
    MOST_KEYS_LISTED = 20,
    ROWS_BETWEEN_CUTS = 1024,
};

enum column {
    AT_NAME,
    AT_VALUE,
    AT_TRACK,
    AT_DEPTH,
    AT_TS,
    AT_COST,
};

/* In both, the `%s` are a value and the rows that have one. */
#define SPANS_WITH_VALUE(columns) "SELECT name, %s AS shown, " columns " FROM span s %s"

/* On a track, ids are in the order of begins. */
static const char spans_sql[] = SPANS_WITH_VALUE(
    "track_id, depth, ts, 1, dur, self_dur, dur, dur, alloc_bytes, alloc_count,"
    " self_alloc_bytes, alloc_count - coalesce(in_children, 0)") " LEFT JOIN (SELECT parent_id, "
                                                                 "CAST(total(alloc_count) AS INT) "
                                                                 "AS in_children FROM _span"
                                                                 "  WHERE alloc_count > 0 GROUP BY "
                                                                 "1) c ON c.parent_id = s.id"
                                                                 " WHERE shown NOT NULL ORDER BY "
                                                                 "name, shown, track_id, s.id";

static const char slowest_sql[] = "SELECT id FROM (" SPANS_WITH_VALUE(
    "s.id, dur") ") WHERE name = %Q AND shown = %Q ORDER BY dur DESC LIMIT 1";

/* As `args.display_value`. Through that view, every key of every span would be spelled out. */
static const char value_sql[] =
    "CASE type WHEN 0 THEN 'null' WHEN 4 THEN iif(value, 'true', 'false')"
    " ELSE CAST(value AS TEXT) END";

struct extent {
    int64_t track, depth, end;
};

struct grouper {
    ARRAY(struct ranking_row) rows;
    int64_t group_count;
    /* Of the last row. */
    ARRAY(int64_t) durations;
    struct extent outermost;
};

static int compare_durations(const void *left, const void *right)
{
    return figure_order(*(const int64_t *)left, *(const int64_t *)right, true);
}

/* By the nearest rank, as in `summary`. */
static void end_group(struct grouper *grouper)
{
    static const struct {
        enum figure figure;
        size_t one_in; /* of the calls is slower */
        size_t fewest_calls;
    } percentiles[] = {{FIGURE_P50_DUR, 2, 1},
                       {FIGURE_P95_DUR, 20, 1},
                       {FIGURE_P99_DUR, 100, 1},
                       {FIGURE_P999_DUR, 1000, 1000},
                       {FIGURE_P9999_DUR, 10000, 10000}};
    const size_t count = grouper->durations.count;
    if (count == 0)
        return;
    qsort(grouper->durations.items, count, sizeof(int64_t), compare_durations);
    for (size_t i = 0; i < COUNT_OF(percentiles) && count >= percentiles[i].fewest_calls; i++)
        ARRAY_LAST(&grouper->rows)->cost.figures[percentiles[i].figure] =
            grouper->durations.items[count - 1 - count / percentiles[i].one_in];
    grouper->durations.count = 0;
}

static void add_span(struct grouper *grouper, sqlite3_stmt *row)
{
    struct cost cost = row_cost(row, AT_COST);
    const int64_t dur = cost.figures[FIGURE_TOTAL_DUR];
    const struct extent extent = {row_number(row, AT_TRACK), row_number(row, AT_DEPTH),
                                  figure_add(row_number(row, AT_TS), dur)};
    const struct extent outer = grouper->outermost;
    if (extent.track == outer.track && extent.depth > outer.depth && extent.end <= outer.end)
        cost.figures[FIGURE_TOTAL_DUR] = cost.figures[FIGURE_ALLOC_BYTES] =
            cost.figures[FIGURE_ALLOC_COUNT] = QUERY_UNKNOWN; /* recursion counts once */
    else
        grouper->outermost = extent;
    cost_add(&ARRAY_LAST(&grouper->rows)->cost, &cost);
    if (dur != QUERY_UNKNOWN)
        ARRAY_PUSH(&grouper->durations, dur);
}

static bool is_in_last_group(const struct grouper *grouper, sqlite3_stmt *row)
{
    return grouper->rows.count > 0 &&
           strcmp(ARRAY_LAST(&grouper->rows)->detail, sequence_text(row, AT_VALUE)) == 0 &&
           strcmp(ARRAY_LAST(&grouper->rows)->name, sequence_text(row, AT_NAME)) == 0;
}

static void keep_largest(struct grouper *grouper, enum figure sort, size_t limit)
{
    struct ranking ranking = {.rows = grouper->rows.items, .count = grouper->rows.count};
    ranking_sort(&ranking, sort, false);
    if (limit > 0)
        ranking_cut(&ranking, limit);
    grouper->rows.count = ranking.count;
}

static void take_keys(void *context, sqlite3_stmt *row)
{
    *(char **)context = row_optional_text(row, 0);
}

static void refuse_key(sqlite3 *db, const char *key, struct error *error)
{
    char *keys = NULL;
    if (!rows_formatted(
            db, take_keys, (void *)&keys, error,
            "SELECT group_concat(iif(place > %d, '...', key), ', ') FROM (SELECT"
            " iif(key GLOB 'args.*', substr(key, 6), key) AS key,"
            " row_number() OVER (ORDER BY count(*) DESC, key) AS place"
            " FROM (SELECT key FROM args WHERE arg_set_id IN (SELECT arg_set_id FROM span))"
            " GROUP BY 1 ORDER BY place LIMIT %d + 1)",
            MOST_KEYS_LISTED, MOST_KEYS_LISTED))
        return;
    if (keys != NULL)
        error_set(error, "no span has the argument '%s'; choose from %s", key, keys);
    else
        error_set(error, "no span has an argument; set them with passtrace_arg_int() and its like");
    free(keys);
}

static bool is_detail(const char *key)
{
    return strcmp(key, "detail") == 0 || strcmp(key, "args.detail") == 0;
}

static const char *value_of(const char *key)
{
    return is_detail(key) ? "detail" : value_sql;
}

/* Free it. */
static char *join_for(struct sequence *sql, const char *key)
{
    if (is_detail(key))
        return memory_format("%s", "");
    return memory_format(
        "CROSS JOIN _arg a ON a.arg_set = arg_set_id AND a.key = %jd",
        (intmax_t)sequence_number(
            sql,
            "SELECT id FROM _name WHERE text IN ('args.' || %Q, %Q) ORDER BY length(text) DESC",
            key, key));
}

static sqlite3_stmt *query_spans(struct sequence *sql, const char *key)
{
    char *join = join_for(sql, key);
    sqlite3_stmt *spans = sequence_query(sql, spans_sql, value_of(key), join);
    free(join);
    return spans;
}

bool slowest_with_argument(sqlite3 *db, const char *key, const struct ranking_row *row, int64_t *id,
                           struct error *error)
{
    struct sequence sql = {.db = db};
    char *join = join_for(&sql, key);
    *id = 0;
    const bool found =
        rows_end(&sql, error) && rows_formatted(db, row_take_number, id, error, slowest_sql,
                                                value_of(key), join, row->name, row->detail);
    free(join);
    return found;
}

bool ranking_by_argument(sqlite3 *db, const char *key, enum figure sort, size_t limit,
                         struct ranking *ranking, struct error *error)
{
    struct sequence sql = {.db = db};
    struct grouper grouper = {0};
    for (sqlite3_stmt *row = query_spans(&sql, key); sequence_step(&sql, row);) {
        if (!is_in_last_group(&grouper, row)) {
            end_group(&grouper);
            if (limit > 0 && grouper.rows.count / 2 > limit + ROWS_BETWEEN_CUTS)
                keep_largest(&grouper, sort, limit);
            ARRAY_PUSH(&grouper.rows,
                       (struct ranking_row){row_text(row, AT_NAME), row_text(row, AT_VALUE),
                                            cost_unknown()});
            grouper.group_count++;
            grouper.outermost = (struct extent){0};
        }
        add_span(&grouper, row);
    }
    end_group(&grouper);
    keep_largest(&grouper, sort, limit);
    ARRAY_FREE(&grouper.durations);
    *ranking = (struct ranking){grouper.rows.items, grouper.rows.count, grouper.group_count,
                                cost_unknown()};
    const bool loaded = rows_end(&sql, error) && ranking_load_whole(db, ranking, error);
    if (loaded && ranking->count > 0)
        return true;
    if (loaded)
        refuse_key(db, key, error);
    ranking_free(ranking);
    return false;
}
