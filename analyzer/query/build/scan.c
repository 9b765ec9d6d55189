#include "analyzer/query/build/scan.h"

#include "analyzer/base/memory.h"

#include <string.h>

struct open_row {
    int64_t id;
    int64_t ts;
    int64_t dur;
    int64_t bytes;
};

typedef ARRAY(struct open_row) open_rows;

struct scan {
    struct sequence *sql;
    struct build_costs *costs;
    struct build_origins *origins;
    struct map tracks_by_id;
    struct map roles_by_name;
};

/* The sink's ids are the database's. A file's may be any, and so are numbered anew. */
static void load_tracks(struct scan *scan)
{
    struct build_origins *origins = scan->origins;
    for (sqlite3_stmt *row = sequence_query(
             scan->sql, "SELECT t.id, t.input_id, coalesce(target, path), target NOT NULL,"
                        " has_allocations FROM _track t LEFT JOIN _process USING (upid)"
                        " LEFT JOIN _input i ON i.id = t.input_id ORDER BY t.id");
         sequence_step(scan->sql, row);) {
        const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
        const char *file = sequence_text(row, 2);
        while (scan->costs->is_filled && origins->tracks.count + 1 < id)
            ARRAY_PUSH(&origins->tracks, (struct track_origin){0});
        ARRAY_PUSH(&origins->tracks, (struct track_origin){
                                         .input_id = sqlite3_column_int64(row, 1),
                                         .file = intern(&origins->files, file, strlen(file)),
                                         .has_target = sqlite3_column_int(row, 3) != 0,
                                         .has_allocations = sqlite3_column_int(row, 4) != 0,
                                     });
        map_add(&scan->tracks_by_id, id, origins->tracks.count);
    }
}

static void load_roles(struct scan *scan)
{
    for (sqlite3_stmt *row = sequence_query(scan->sql, "SELECT id, text FROM _name");
         sequence_step(scan->sql, row);) {
        const enum build_role role = build_role_of(sequence_text(row, 1));
        if (role != ROLE_NONE)
            map_add(&scan->roles_by_name, (uint64_t)sqlite3_column_int64(row, 0), role);
    }
}

static int64_t number_at(sqlite3_stmt *row, int column)
{
    const int64_t number = sqlite3_column_int64(row, column);
    return number != 0 || sqlite3_column_type(row, column) != SQLITE_NULL ? number : INT64_MIN;
}

static void end_inside(struct build_costs *costs, uint32_t track, open_rows *open, int64_t parent)
{
    for (; open->count > 0 && ARRAY_LAST(open)->id != parent; open->count--) {
        const struct open_row *row = ARRAY_LAST(open);
        build_costs_end(costs, track, row->ts, row->dur, row->bytes);
    }
}

enum column {
    AT_TRACK,
    AT_ID,
    AT_PARENT,
    AT_NAME,
    AT_DETAIL,
    AT_TS,
    AT_DUR,
    AT_BYTES,
};

static void begin_row(struct scan *scan, uint32_t track, open_rows *open, sqlite3_stmt *row)
{
    const enum build_role role = (enum build_role)map_get(
        &scan->roles_by_name, (uint64_t)sqlite3_column_int64(row, AT_NAME));
    const bool wants_detail = build_costs_want_detail(scan->costs, track, role);
    sqlite3_stmt *found = wants_detail
                              ? SEQUENCE_ROW(scan->sql, "SELECT text FROM _detail WHERE id = ?",
                                             sqlite3_column_int64(row, AT_DETAIL))
                              : NULL;
    const char *detail = found != NULL ? sequence_text(found, 0) : NULL;
    build_costs_begin(scan->costs, track, role, detail, detail != NULL ? strlen(detail) : 0);
    struct open_row begun = {.id = sqlite3_column_int64(row, AT_ID), .bytes = INT64_MIN};
    if (wants_detail || role != ROLE_NONE) {
        begun.ts = number_at(row, AT_TS);
        begun.dur = number_at(row, AT_DUR);
        if (scan->origins->tracks.items[track - 1].has_allocations)
            begun.bytes = number_at(row, AT_BYTES);
    }
    ARRAY_PUSH(open, begun);
}

/* A track's spans come in the order of their begins. */
static void scan_spans(struct scan *scan)
{
    const size_t track_count = scan->origins->tracks.count;
    open_rows *open = memory_zeroed(track_count + 1, sizeof *open);
    for (sqlite3_stmt *row =
             sequence_query(scan->sql, "SELECT track, id, parent_id, name, detail, ts, dur,"
                                       " alloc_bytes FROM _span ORDER BY id");
         sequence_step(scan->sql, row);) {
        const uint32_t track =
            (uint32_t)map_get(&scan->tracks_by_id, (uint64_t)sqlite3_column_int64(row, AT_TRACK));
        if (track == 0)
            continue;
        end_inside(scan->costs, track, &open[track], sqlite3_column_int64(row, AT_PARENT));
        begin_row(scan, track, &open[track], row);
    }
    for (uint32_t track = 1; track <= track_count; track++) {
        end_inside(scan->costs, track, &open[track], 0);
        build_costs_end_track(scan->costs, track);
        ARRAY_FREE(&open[track]);
    }
    free(open);
}

void build_scan(struct sequence *sql, struct build_costs *costs, struct build_origins *origins)
{
    struct scan scan = {.sql = sql, .costs = costs, .origins = origins};
    load_tracks(&scan);
    if (!costs->is_filled)
        load_roles(&scan);
    if (scan.roles_by_name.count > 0)
        scan_spans(&scan);
    map_free(&scan.tracks_by_id);
    map_free(&scan.roles_by_name);
}

void build_origins_free(struct build_origins *origins)
{
    ARRAY_FREE(&origins->tracks);
    intern_free(&origins->files);
}
