#include "analyzer/query/timeline/timeline.h"

#include "analyzer/query/ending.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/windows.h"

#include <sys/param.h>

/* Other tools name every process alike, so among several of their files the path tells more. */
#define TITLE                                                                                      \
    " CASE WHEN p.upid IS NULL OR (i.format <> 'passtrace' AND (SELECT count(*) FROM _input) > 1)" \
    "  THEN substr(i.path, length(rtrim(i.path, replace(i.path, '/', ''))) + 1)"                   \
    "  ELSE coalesce(nullif(p.name, ''), 'process') || coalesce(' ' || coalesce("                  \
    "substr(target, length(rtrim(target, replace(target, '/', ''))) + 1), p.pid), "                \
    "'')"                                                                                          \
    " END"

/* A process's threads come first, then its levels, then its other tracks. */
static const char lanes_sql[] =
    "SELECT t.id, CASE WHEN t.kind = 0 THEN t.utid END,"
    " coalesce(t.upid, -t.input_id)," TITLE ","
    " coalesce(t.name, CASE WHEN t.kind = 0"
    "  THEN coalesce(nullif(h.name, ''), 'thread') || coalesce(' ' || h.tid, '') END, 'track'),"
    " min(coalesce(e.first_ts, h.start_ts), coalesce(h.start_ts, e.first_ts)) AS ts,"
    " max(coalesce(e.last_ts, h.end_ts, h.start_ts), coalesce(h.end_ts, e.last_ts, h.start_ts)),"
    " e.height, t.id IN (SELECT track FROM _mark)"
    "  OR t.id IN (SELECT track FROM _gap) OR h.utid IN (SELECT utid FROM _gc),"
    " h.unfinished, p.ending, p.signal, e.height > 1 AND NOT e.has_own_root,"
    " iif(h.is_main_thread, 0, coalesce(t.utid, 1 << 32)),"
    " EXISTS (SELECT 1 FROM _sample s WHERE s.utid = h.utid AND s.ts NOT NULL), 0"
    " FROM _track t LEFT JOIN _extent e ON e.track = t.id"
    " LEFT JOIN _thread h ON h.utid = t.utid AND t.kind = 0"
    " LEFT JOIN _process p ON p.upid = t.upid LEFT JOIN _input i ON i.id = t.input_id"
    " WHERE ts IS NOT NULL UNION ALL"
    " SELECT l.id, NULL, coalesce(l.upid, 0)," TITLE ", (SELECT text FROM _name WHERE id = l.name),"
    " (SELECT min(ts) FROM main._level WHERE track_id = l.id) AS ts,"
    " max((SELECT max(ts) FROM main._level WHERE track_id = l.id), coalesce(p.end_ts, -1 << 62)),"
    " 1, 0, 0, NULL, NULL, 0, (1 << 32) - 1, 0, 1 FROM _level_track l"
    " LEFT JOIN _process p ON p.upid = l.upid LEFT JOIN _input i ON i.id = p.input_id"
    " WHERE ts IS NOT NULL";

static struct timeline_lane lane_of(sqlite3_stmt *row)
{
    const char *ending = (const char *)sqlite3_column_text(row, 10);
    struct timeline_lane lane = {
        .track = sqlite3_column_int64(row, 0),
        .utid = sqlite3_column_int64(row, 1),
        .group = sqlite3_column_int64(row, 2),
        .title = row_text(row, 3),
        .name = row_text(row, 4),
        .ts = timeline_time(row, 5),
        .end = timeline_time(row, 6),
        .height = sqlite3_column_int(row, 7) & 0xfffffff,
        .top_row = sqlite3_column_int(row, 12),
        .has_samples = sqlite3_column_int(row, 14) != 0,
        .is_level = sqlite3_column_int(row, 15) != 0,
        .ending = ending_from_word(ending != NULL ? ending : ""),
        .signal = row_number(row, 11),
    };
    lane.end = lane.end > lane.ts ? lane.end : lane.ts;
    lane.was_cut = ending != NULL && ending_is_abrupt(lane.ending) && sqlite3_column_int(row, 9);
    lane.has_notes = lane.was_cut || sqlite3_column_int(row, 8);
    return lane;
}

/* SQLite would take several times as long to sort these wide rows. */
struct ranked_lane {
    int64_t
        keys[4]; /* its group's start, its group, its thread with the main one first, its track */
    struct timeline_lane lane;
};

static int compare_lanes(const void *left, const void *right)
{
    const struct ranked_lane *a = left;
    const struct ranked_lane *b = right;
    size_t key = 0;
    while (key + 1 < COUNT_OF(a->keys) && a->keys[key] == b->keys[key])
        key++;
    return figure_order(a->keys[key], b->keys[key], true);
}

/* The first sort brings each group together, so that its start can be found. */
static void sort_lanes(struct ranked_lane *lanes, size_t count)
{
    qsort(lanes, count, sizeof *lanes, compare_lanes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t start = INT64_MAX;
        for (; end < count && lanes[end].lane.group == lanes[first].lane.group; end++)
            start = MIN(start, lanes[end].lane.ts);
        for (size_t i = first; i < end; i++)
            lanes[i].keys[0] = start;
    }
    qsort(lanes, count, sizeof *lanes, compare_lanes);
}

/* Returns when the lane is first known. */
static int64_t load_unknown(struct timeline_reader *reader, struct timeline_lane *lane)
{
    static const char sql[] = "SELECT ts, dur FROM _unknown WHERE upid = ?1 AND utid IS NULL UNION"
                              " ALL SELECT ts, dur FROM _unknown WHERE upid = ?1 AND utid = ?2";
    for (sqlite3_stmt *row = TIMELINE_ROW(reader, sql, lane->group, lane->utid); row != NULL;
         row = sequence_next_row(&reader->sql, row))
        stretches_add(&lane->unknown, unknown_range(row, 0));
    const size_t first = stretches_after(&lane->unknown, lane->ts);
    return first < lane->unknown.count && lane->unknown.items[first].start <= lane->ts
               ? lane->unknown.items[first].end
               : lane->ts;
}

void timeline_load(struct timeline_reader *reader, struct timeline *timeline)
{
    ARRAY(struct ranked_lane) ranked = {0};
    for (sqlite3_stmt *row = sequence_row(timeline_locked(reader), lanes_sql, NULL, 0); row != NULL;
         row = sequence_next_row(&reader->sql, row)) {
        const struct timeline_lane lane = lane_of(row);
        ARRAY_PUSH(&ranked, (struct ranked_lane){
                                {0, lane.group, sqlite3_column_int64(row, 13), lane.track}, lane});
    }
    *timeline = (struct timeline){
        .has_clock =
            sequence_number(&reader->sql, "SELECT 1 FROM _process WHERE start_wall_time > 0") != 0};
    if (ranked.count > 0)
        sort_lanes(ranked.items, ranked.count);
    for (size_t i = 0; i < ranked.count; i++) {
        const struct timeline_lane *lane = &ranked.items[i].lane;
        timeline->ts = i == 0 ? lane->ts : MIN(timeline->ts, lane->ts);
        timeline->end = i == 0 ? lane->end : MAX(timeline->end, lane->end);
        ARRAY_PUSH(&timeline->lanes, *lane);
    }
    ARRAY_FREE(&ranked);
    timeline->origin = timeline->ts;
    if (sequence_number(&reader->sql, "SELECT 1 FROM _unknown LIMIT 1") == 0)
        return;
    int64_t first_known = INT64_MAX;
    for (size_t i = 0; i < timeline->lanes.count; i++) {
        const int64_t known = load_unknown(reader, &timeline->lanes.items[i]);
        first_known = MIN(first_known, known);
    }
    timeline->ts = picture_start((struct time_range){timeline->ts, timeline->end}, first_known);
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->lanes.count; i++) {
        free(timeline->lanes.items[i].title);
        free(timeline->lanes.items[i].name);
        ARRAY_FREE(&timeline->lanes.items[i].unknown);
    }
    ARRAY_FREE(&timeline->lanes);
}
