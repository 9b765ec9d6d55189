/* The sums go into temporary tables, under temporary views that hide the database's own. */
#include "analyzer/query/spans/range.h"

#include "analyzer/base/map.h"
#include "analyzer/base/saturate.h"
#include "analyzer/db/schema.h"
#include "analyzer/db/view_sql.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/timeline/spans.h"
#include "analyzer/sink/rollup/rollup.h"

enum grouping {
    PER_PATH,
    PER_NAME,
    PER_DETAIL,
    GROUPING_COUNT,
};

struct sum {
    int64_t key;
    int64_t detail;
    struct cost cost;
};

struct sums {
    ARRAY(struct sum) rows;
    struct map rows_by_key; /* indexes plus one */
    struct map open;        /* a set, by track and row */
};

struct open_span {
    int64_t id;
    uint32_t rows[GROUPING_COUNT]; /* 0 if it counts in none */
    bool outermost[GROUPING_COUNT];
    bool is_cut;
    int64_t dur, bytes, count;
    int64_t child_dur, child_bytes, child_count;
};

struct track {
    int64_t id;
    bool has_allocations;
    ARRAY(struct open_span) stack;
};

struct scan {
    struct timeline_reader reader;
    int64_t start, end;
    struct sums sums[GROUPING_COUNT];
    ARRAY(struct track) tracks;
    struct map tracks_by_id; /* indexes plus one */
};

static uint32_t row_of(struct sums *sums, int64_t key, int64_t detail)
{
    uint64_t row = map_get(&sums->rows_by_key, map_pair((uint32_t)key, (uint32_t)detail));
    if (row == 0 && detail > 0 && sums->rows.count >= ROLLUP_MAX_DETAIL_ROWS)
        return row_of(sums, key, 0);
    if (row == 0) {
        ARRAY_PUSH(&sums->rows, (struct sum){key, detail, cost_unknown()});
        row = sums->rows.count;
        map_add(&sums->rows_by_key, map_pair((uint32_t)key, (uint32_t)detail), row);
    }
    return (uint32_t)row;
}

static void leave(struct scan *scan, struct track *track)
{
    const struct open_span *span = &track->stack.items[--track->stack.count];
    const int64_t bytes = span->is_cut ? span->child_bytes : span->bytes;
    const int64_t count = span->is_cut ? span->child_count : span->count;
    if (track->stack.count > 0) {
        saturating_add(&ARRAY_LAST(&track->stack)->child_dur, span->dur);
        saturating_add(&ARRAY_LAST(&track->stack)->child_bytes, bytes);
        saturating_add(&ARRAY_LAST(&track->stack)->child_count, count);
    }
    struct cost cost = cost_unknown();
    cost.figures[FIGURE_CALLS] = 1;
    cost.figures[FIGURE_SELF_DUR] = saturating_distance(span->child_dur, span->dur);
    cost.figures[FIGURE_MIN_DUR] = cost.figures[FIGURE_MAX_DUR] = span->dur;
    for (int by = 0; by < GROUPING_COUNT && span->rows[by] != 0; by++) {
        const bool outermost = span->outermost[by];
        cost.figures[FIGURE_TOTAL_DUR] = outermost ? span->dur : 0;
        if (track->has_allocations) {
            cost.figures[FIGURE_ALLOC_BYTES] = outermost ? bytes : 0;
            cost.figures[FIGURE_ALLOC_COUNT] = outermost ? count : 0;
            cost.figures[FIGURE_SELF_ALLOC_BYTES] = saturating_distance(span->child_bytes, bytes);
            cost.figures[FIGURE_SELF_ALLOC_COUNT] = saturating_distance(span->child_count, count);
        }
        cost_add(&scan->sums[by].rows.items[span->rows[by] - 1].cost, &cost);
        if (outermost)
            map_remove(&scan->sums[by].open, map_pair((uint32_t)track->id, span->rows[by]));
    }
}

#define SCANNED_SPANS "SELECT " TIMELINE_SPAN_COLUMNS ", alloc_bytes, alloc_count FROM _span"

/* A track's spans come in the order of their begins. */
static void enter(struct scan *scan, sqlite3_stmt *row)
{
    const struct timeline_span span = timeline_span_of(row);
    const uint64_t index = map_get(&scan->tracks_by_id, (uint64_t)span.track);
    const bool is_cut = span.ts < scan->start || span.end > scan->end;
    const int64_t dur = saturating_distance(span.ts > scan->start ? span.ts : scan->start,
                                            span.end < scan->end ? span.end : scan->end);
    if (index == 0 || (is_cut && dur == 0))
        return;
    struct track *track = &scan->tracks.items[index - 1];
    while (track->stack.count > 0 && ARRAY_LAST(&track->stack)->id > span.parent_id)
        leave(scan, track);
    if (span.parent_id != (track->stack.count > 0 ? ARRAY_LAST(&track->stack)->id : 0))
        return; /* an empty span on an edge, in a parent that lies outside */
    struct open_span open = {
        .id = span.id,
        .rows = {row_of(&scan->sums[PER_PATH], span.path_id, 0),
                 row_of(&scan->sums[PER_NAME], span.name, 0),
                 span.detail != 0 ? row_of(&scan->sums[PER_DETAIL], span.name, span.detail) : 0},
        .is_cut = is_cut,
        .dur = dur,
        .bytes = saturating_distance(0, sqlite3_column_int64(row, 11)),
        .count = saturating_distance(0, sqlite3_column_int64(row, 12)),
    };
    for (int by = 0; by < GROUPING_COUNT && open.rows[by] != 0; by++)
        open.outermost[by] =
            map_add(&scan->sums[by].open, map_pair((uint32_t)track->id, open.rows[by]), 1);
    ARRAY_PUSH(&track->stack, open);
}

/* Those still open at the start are among the last span begun before it and its ancestors. */
static void enter_earlier_spans(struct scan *scan, int64_t track)
{
    ARRAY(int64_t) ids = {0};
    struct timeline_span span = {.parent_id =
                                     timeline_seek(&scan->reader, track, scan->start - 1, 0, NULL)};
    while (timeline_span(&scan->reader, span.parent_id, &span))
        ARRAY_PUSH(&ids, span.id);
    while (ids.count > 0) {
        sqlite3_stmt *row =
            TIMELINE_ROW(&scan->reader, SCANNED_SPANS " WHERE id = ?", ids.items[--ids.count]);
        if (row != NULL)
            enter(scan, row);
    }
    ARRAY_FREE(&ids);
}

#define TRACKS_IN_RANGE "e.first_ts <= ?2 AND e.last_ts >= ?1"

static void scan_spans(struct scan *scan)
{
    struct timeline_reader *reader = &scan->reader;
    static const char tracks[] = "SELECT id, has_allocations FROM _extent e"
                                 " JOIN _track ON id = track WHERE " TRACKS_IN_RANGE;
    for (sqlite3_stmt *row = TIMELINE_ROW(reader, tracks, scan->start, scan->end); row != NULL;
         row = timeline_next_row(reader, row)) {
        const int64_t id = sqlite3_column_int64(row, 0);
        ARRAY_PUSH(&scan->tracks, (struct track){id, sqlite3_column_int(row, 1) != 0, {0}});
        map_add(&scan->tracks_by_id, (uint64_t)id, scan->tracks.count);
        enter_earlier_spans(scan, id);
    }
    /* The blocks of different tracks share ids, which are read once. */
    static const char blocks[] =
        "SELECT first_id, last_id FROM _extent e CROSS JOIN _block b USING (track)"
        " WHERE " TRACKS_IN_RANGE " AND b.last_ts >= ?1 AND b.first_ts BETWEEN coalesce("
        "(SELECT max(first_ts) FROM _block WHERE track = e.track AND first_ts < ?1), ?1) AND ?2"
        " ORDER BY first_id";
    static const char spans[] =
        SCANNED_SPANS " WHERE id BETWEEN max(?, ?) AND ? AND ts BETWEEN ? AND ?";
    int64_t unread = 0;
    for (sqlite3_stmt *block = TIMELINE_ROW(reader, blocks, scan->start, scan->end); block != NULL;
         block = timeline_next_row(reader, block)) {
        const int64_t last = timeline_time(block, 1);
        for (sqlite3_stmt *row = TIMELINE_ROW(reader, spans, unread, timeline_time(block, 0), last,
                                              scan->start, scan->end);
             row != NULL; row = timeline_next_row(reader, row))
            enter(scan, row);
        unread = last >= unread ? last + 1 : unread;
    }
    for (size_t i = 0; i < scan->tracks.count; i++) {
        while (scan->tracks.items[i].stack.count > 0)
            leave(scan, &scan->tracks.items[i]);
        ARRAY_FREE(&scan->tracks.items[i].stack);
    }
}

#define DROP_ALL                                                            \
    "DROP VIEW IF EXISTS temp.call_tree; DROP VIEW IF EXISTS temp.summary;" \
    "DROP VIEW IF EXISTS temp.detail_summary; DROP TABLE IF EXISTS temp._range;"

/* clang-format off */
static const char create_all[] =
    "CREATE TEMP TABLE _range(grouping INT, id INT, detail INT, " COST_COLUMNS ","
    " PRIMARY KEY (grouping, id, detail)) WITHOUT ROWID;"
    "CREATE TEMP VIEW call_tree AS SELECT id, parent_id, depth, name, " COST_COLUMNS ", overlaps"
    " FROM _range JOIN (SELECT id, parent_id, depth, name, overlaps FROM main.call_tree) USING (id)"
    " WHERE grouping = 0;"
    "CREATE TEMP VIEW summary AS SELECT " NAME_IN("id") " AS name, " COST_COLUMNS
    ", NULL AS p50_dur, NULL AS p95_dur, NULL AS p99_dur FROM _range r WHERE grouping = 1;"
    "CREATE TEMP VIEW detail_summary AS SELECT " NAME_IN("id") " AS name,"
    " coalesce(" DETAIL ", '(other)') AS detail, " COST_COLUMNS " FROM _range r WHERE grouping = 2";
/* clang-format on */

static void execute(struct timeline_reader *reader, const char *sql)
{
    if (reader->failure == SQLITE_OK)
        reader->failure = sqlite3_exec(reader->db, sql, NULL, NULL, NULL);
}

static void write_sums(struct scan *scan)
{
#define OR_NULL ", nullif(?, -9223372036854775808)"
    static const char insert[] =
        "INSERT INTO _range VALUES (?, ?, ?, ?, ?, ?, ?, ?" OR_NULL OR_NULL OR_NULL OR_NULL ")";
    for (int by = 0; by < GROUPING_COUNT; by++) {
        for (size_t i = 0; i < scan->sums[by].rows.count; i++) {
            const struct sum *sum = &scan->sums[by].rows.items[i];
            int64_t values[3 + FIGURE_COUNT] = {by, sum->key, sum->detail};
            for (int figure = 0; figure < FIGURE_COUNT; figure++)
                values[3 + figure] = sum->cost.figures[figure];
            timeline_row(&scan->reader, insert, values, COUNT_OF(values));
        }
    }
}

static bool replace_views(struct scan *scan, const char *create, struct error *error)
{
    execute(&scan->reader, "BEGIN;" DROP_ALL);
    execute(&scan->reader, create);
    write_sums(scan);
    execute(&scan->reader, "COMMIT");
    const bool replaced = timeline_reader_check(&scan->reader, error);
    if (!sqlite3_get_autocommit(scan->reader.db))
        sqlite3_exec(scan->reader.db, "ROLLBACK", NULL, NULL, NULL);
    return replaced;
}

bool range_restrict(sqlite3 *db, int64_t start_ts, int64_t end_ts, struct error *error)
{
    struct scan scan = {.reader.db = db,
                        .start = start_ts > -TIMELINE_LIMIT ? start_ts : -TIMELINE_LIMIT,
                        .end = end_ts};
    scan_spans(&scan);
    const bool restricted =
        timeline_reader_check(&scan.reader, error) && replace_views(&scan, create_all, error);
    for (int by = 0; by < GROUPING_COUNT; by++) {
        ARRAY_FREE(&scan.sums[by].rows);
        map_free(&scan.sums[by].rows_by_key);
        map_free(&scan.sums[by].open);
    }
    ARRAY_FREE(&scan.tracks);
    map_free(&scan.tracks_by_id);
    timeline_reader_free(&scan.reader);
    return restricted;
}

bool range_lift(sqlite3 *db, struct error *error)
{
    if (!replace_views(&(struct scan){.reader.db = db}, "", error))
        return false;
    struct sequence sequence = {.db = db};
    schema_add_views(&sequence, "temp");
    return sequence_end(&sequence, "the database", "cannot be read", error);
}
