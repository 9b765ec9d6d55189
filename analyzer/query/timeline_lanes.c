#include "analyzer/query/timeline.h"

#include "analyzer/query/ending.h"
#include "analyzer/query/rows.h"
#include "analyzer/support/memory.h"

/* Other tools name every process alike, so among several of their files the path tells more. */
static const char lanes_sql[] =
    "SELECT t.id, CASE WHEN t.kind = 0 THEN t.utid END,"
    " coalesce(t.upid, -t.input_id),"
    " CASE WHEN p.upid IS NULL OR (i.format <> 'passtrace' AND (SELECT count(*) FROM _input) > 1)"
    "  THEN substr(i.path, length(rtrim(i.path, replace(i.path, '/', ''))) + 1)"
    "  ELSE coalesce(nullif(p.name, ''), 'process') || coalesce(' ' || p.pid, '') END,"
    " coalesce(t.name, CASE WHEN t.kind = 0"
    "  THEN coalesce(nullif(h.name, ''), 'thread') || coalesce(' ' || h.tid, '') END, 'track'),"
    " min(coalesce(e.first_ts, h.start_ts), coalesce(h.start_ts, e.first_ts)) AS ts,"
    " max(coalesce(e.last_ts, h.end_ts, h.start_ts), coalesce(h.end_ts, e.last_ts, h.start_ts)),"
    " e.height, EXISTS (SELECT 1 FROM _mark WHERE track = t.id)"
    "  OR EXISTS (SELECT 1 FROM _gap WHERE track = t.id)"
    "  OR EXISTS (SELECT 1 FROM _gc WHERE utid = h.utid),"
    " h.unfinished, p.ending, p.signal, e.height > 1 AND NOT e.has_own_root"
    " FROM _track t LEFT JOIN _extent e ON e.track = t.id"
    " LEFT JOIN _thread h ON h.utid = t.utid AND t.kind = 0"
    " LEFT JOIN _process p ON p.upid = t.upid LEFT JOIN _input i ON i.id = t.input_id"
    " WHERE ts IS NOT NULL"
    " ORDER BY coalesce(p.start_ts, min(ts) OVER (PARTITION BY t.upid, t.input_id)), 3,"
    "  t.utid IS NULL, NOT coalesce((SELECT is_main_thread FROM _thread WHERE utid = t.utid), 0),"
    "  t.utid, t.id";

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
        .ending = ending_from_word(ending != NULL ? ending : ""),
        .signal = row_number(row, 11),
    };
    lane.end = lane.end > lane.ts ? lane.end : lane.ts;
    lane.was_cut = ending != NULL && ending_is_abrupt(lane.ending) && sqlite3_column_int(row, 9);
    lane.has_notes = lane.was_cut || sqlite3_column_int(row, 8);
    return lane;
}

void timeline_load(struct timeline_reader *reader, struct timeline *timeline)
{
    *timeline = (struct timeline){0};
    for (sqlite3_stmt *row = timeline_row(reader, lanes_sql, NULL, 0); row != NULL;
         row = timeline_next_row(reader, row)) {
        const bool is_first = timeline->lanes.count == 0;
        const struct timeline_lane lane = lane_of(row);
        timeline->ts = is_first || lane.ts < timeline->ts ? lane.ts : timeline->ts;
        timeline->end = is_first || lane.end > timeline->end ? lane.end : timeline->end;
        ARRAY_PUSH(&timeline->lanes, lane);
    }
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->lanes.count; i++) {
        free(timeline->lanes.items[i].title);
        free(timeline->lanes.items[i].name);
    }
    ARRAY_FREE(&timeline->lanes);
}
