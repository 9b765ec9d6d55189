#include "analyzer/export/chrome_places.h"

#include "analyzer/query/rows.h"

/* Above every id that Linux gives. */
#define FIRST_MADE_UP_ID 10000000

/* Not the view `track`, which is a union that SQLite would scan for each look-up. `kind` is an
 * enum track_kind: 1 and 2 are the side and the async tracks. */
static const char track_query[] =
    "SELECT kind IN (1, 2), coalesce(h.name, t.name), tid, coalesce(h.upid, t.upid)"
    " FROM _track t LEFT JOIN thread h USING (utid) WHERE t.id = ?1";

struct places places_open(struct export_job *job, FILE *out)
{
    return (struct places){.job = job, .out = out, .lookups.db = job->db};
}

void places_close(struct places *places)
{
    if (places->lookups.failure != NULL)
        job_fail(places->job, "the database cannot be read: %s", places->lookups.failure);
    sequence_free(&places->lookups);
    map_free(&places->pids);
    map_free(&places->tids);
    map_free(&places->taken_pids);
    map_free(&places->taken_tids);
}

void places_start_event(struct places *places, struct place place, char phase, const char *name)
{
    FILE *out = places->out;
    fputs_unlocked(places->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"", out);
    places->has_events = true;
    putc_unlocked(phase, out);
    fputs_unlocked("\",\"pid\":", out);
    put_integer(out, place.pid);
    fputs_unlocked(",\"tid\":", out);
    put_integer(out, place.tid);
    fputs_unlocked(",\"name\":", out);
    put_json_text(out, name);
}

static void write_name(struct places *places, struct place place, const char *kind,
                       const char *name)
{
    if (*name == '\0')
        return;
    places_start_event(places, place, 'M', kind);
    fputs(",\"args\":{\"name\":", places->out);
    put_json_text(places->out, name);
    fputs("}}", places->out);
}

/* Viewers would merge two that share an id, as programs do after exec and on different hosts. */
static int64_t claim_id(struct places *places, struct map *taken, int64_t id)
{
    while (id < 0 || id > INT32_MAX || !map_add(taken, (uint64_t)id, 1))
        id = FIRST_MADE_UP_ID + places->made_up_count++;
    return id;
}

struct place places_of_process(struct places *places, int64_t upid)
{
    int64_t pid = (int64_t)map_get(&places->pids, (uint64_t)upid) - 1;
    if (pid < 0) {
        sqlite3_stmt *row = SEQUENCE_ROW(
            &places->lookups, "SELECT pid, display_name FROM process WHERE upid = ?", upid);
        const bool found = row != NULL;
        pid = claim_id(places, &places->taken_pids, found ? row_number(row, 0) : -1);
        map_add(&places->pids, (uint64_t)upid, (uint64_t)pid + 1);
        write_name(places, (struct place){pid, pid, 0}, "process_name",
                   found ? sequence_text(row, 1) : "");
    }
    return (struct place){pid, pid, 0};
}

static struct place find_track(struct places *places, int64_t track)
{
    sqlite3_stmt *row = SEQUENCE_ROW(&places->lookups, track_query, track);
    if (row == NULL)
        return places_of_process(places, 0);
    struct place place = places_of_process(places, sqlite3_column_int64(row, 3));
    if (sqlite3_column_int(row, 0) != 0) {
        place.async_id = track;
        return place;
    }
    place.tid = (int64_t)map_get(&places->tids, (uint64_t)track) - 1;
    if (place.tid < 0) {
        place.tid = claim_id(places, &places->taken_tids, row_number(row, 2));
        map_add(&places->tids, (uint64_t)track, (uint64_t)place.tid + 1);
        write_name(places, place, "thread_name", sequence_text(row, 1));
    }
    return place;
}

struct place places_of_track(struct places *places, int64_t track)
{
    if (track != places->latest_track)
        places->latest = find_track(places, track);
    places->latest_track = track;
    return places->latest;
}
