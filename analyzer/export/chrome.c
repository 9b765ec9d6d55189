/* Chrome trace JSON. A span is a begin and an end, not one `X` event: only their order in the file
 * tells whether an empty span is inside its neighbour. */
#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/export/chrome_places.h"
#include "analyzer/export/span_walk.h"
#include "analyzer/model/export_mark.h"
#include "analyzer/query/rows.h"

#include <stdlib.h>
#include <string.h>

struct chrome {
    struct places places;
    bool has_args;            /* the event that is being written */
    struct map next_root_ts;  /* by track, for totals */
    struct map window_starts; /* by track */
    int64_t total_count;
    int64_t shortened_count;
    int64_t lost_flow_count;
};

struct begun_span {
    struct place place;
    char *name;
    char *category;
    int64_t end;
    int64_t next_child_ts; /* for totals */
    bool stays_open;
};

/* An end is left out only where a reader will put it back: at the process's last event. */
#define RUNS_TO_THE_END                                                               \
    "CASE WHEN unfinished THEN ts + dur >= (SELECT end_ts FROM process WHERE upid = " \
    "(SELECT upid FROM unfinished_span u WHERE u.id = span.id)) END"

static const char span_columns[] =
    "track_id, name, coalesce(category, nullif(kind, 'span')), ts, dur, "
    "arg_set_id, " RUNS_TO_THE_END
    ", detail, nullif(alloc_bytes, 0), nullif(alloc_count, 0), nullif(unfinished, 0),"
    " nullif(inexact, 0)";
static const char *const span_args[] = {"detail", "alloc_bytes", "alloc_count", "unfinished",
                                        "inexact"};

enum span_column {
    AT_TRACK,
    AT_NAME,
    AT_CATEGORY,
    AT_TS,
    AT_DUR,
    AT_ARG_SET,
    AT_STAYS_OPEN,
    AT_FIRST_ARG
};

static void put_microseconds(FILE *out, int64_t ns)
{
    if (ns < 0)
        putc_unlocked('-', out);
    put_integer(out, llabs(ns / 1000));
    int rest = abs((int)(ns % 1000));
    if (rest != 0)
        putc_unlocked('.', out);
    for (; rest != 0; rest = rest % 100 * 10)
        putc_unlocked('0' + rest / 100, out);
}

static void start_event(struct chrome *chrome, struct place place, char phase, const char *name,
                        const char *category, int64_t ts)
{
    FILE *out = chrome->places.out;
    places_start_event(&chrome->places, place, phase, name);
    if (*category != '\0') {
        fputs_unlocked(",\"cat\":", out);
        put_json_text(out, category);
    }
    fputs_unlocked(",\"ts\":", out);
    put_microseconds(out, ts);
    if (place.async_id != 0)
        fprintf(out, ",\"id\":\"0x%jx\"", (uintmax_t)place.async_id);
}

static FILE *start_arg(struct chrome *chrome, const char *key)
{
    FILE *out = chrome->places.out;
    fputs_unlocked(chrome->has_args ? "," : ",\"args\":{", out);
    chrome->has_args = true;
    put_json_text(out, key);
    putc_unlocked(':', out);
    return out;
}

static void add_arg(struct chrome *chrome, const char *key, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_NULL)
        put_json_column(start_arg(chrome, key), row, column);
}

/* A span's detail is in its set too. */
static void add_arg_set(struct chrome *chrome, int64_t id, bool has_detail)
{
    static const char query[] =
        "SELECT substr(key, length('args.') + 1), coalesce(int_value, real_value, string_value),"
        " value_type = 'bool' FROM args WHERE arg_set_id = ?";
    struct sequence *lookups = &chrome->places.lookups;
    for (sqlite3_stmt *row = id != 0 ? SEQUENCE_ROW(lookups, query, id) : NULL; row != NULL;
         row = sequence_next_row(lookups, row)) {
        if (has_detail && strcmp(sequence_text(row, 0), "detail") == 0)
            continue;
        FILE *out = start_arg(chrome, sequence_text(row, 0));
        if (sqlite3_column_int(row, 2) != 0)
            fputs(sqlite3_column_int(row, 1) != 0 ? "true" : "false", out);
        else
            put_json_column(out, row, 1);
    }
}

static void end_event(struct chrome *chrome)
{
    fputs_unlocked(chrome->has_args ? "}}" : "}", chrome->places.out);
    chrome->has_args = false;
}

/* A total has no time, so it starts where the one before it ends. Returns its start. */
static int64_t lay_out(struct chrome *chrome, uint64_t track, int64_t dur, struct begun_span *span,
                       struct begun_span *parent)
{
    const int64_t ts =
        parent != NULL ? parent->next_child_ts : (int64_t)map_get(&chrome->next_root_ts, track);
    chrome->total_count++;
    span->end = ts;
    saturating_add(&span->end, dur);
    if (parent != NULL) {
        chrome->shortened_count += span->end > parent->end;
        parent->next_child_ts = span->end = span->end < parent->end ? span->end : parent->end;
    } else if (span->end > 0) {
        map_remove(&chrome->next_root_ts, track);
        map_add(&chrome->next_root_ts, track, (uint64_t)span->end);
    }
    return ts;
}

static void enter_span(void *context, sqlite3_stmt *row, void *state, void *parent_state)
{
    struct chrome *chrome = context;
    struct begun_span *span = state;
    struct begun_span *parent = parent_state;
    const int64_t track = sqlite3_column_int64(row, AT_TRACK);
    const int64_t dur = sqlite3_column_int64(row, AT_DUR);
    const bool is_total = sqlite3_column_type(row, AT_TS) == SQLITE_NULL;
    const int64_t ts = is_total ? lay_out(chrome, (uint64_t)track, dur, span, parent)
                                : sqlite3_column_int64(row, AT_TS);
    if (!is_total && __builtin_add_overflow(ts, dur, &span->end))
        span->end = INT64_MAX;
    /* A viewer would count all that was rotated away as this span's own time. */
    const int64_t window_start = (int64_t)map_get(&chrome->window_starts, (uint64_t)track);
    const bool is_older = !is_total && window_start != 0 && ts < window_start;
    if (is_older && span->end < window_start)
        span->end = window_start;
    span->next_child_ts = ts;
    span->place = parent != NULL ? parent->place : places_of_track(&chrome->places, track);
    span->name = row_text(row, AT_NAME);
    /* Async events nest only within one category. */
    const bool is_async = span->place.async_id != 0;
    span->category = is_async && parent != NULL ? memory_format("%s", parent->category)
                                                : row_text(row, AT_CATEGORY);
    span->stays_open = sqlite3_column_int(row, AT_STAYS_OPEN) != 0;

    start_event(chrome, span->place, is_async ? 'b' : 'B', span->name, span->category,
                is_older ? window_start : ts);
    if (is_older)
        add_arg(chrome, "began_ts", row, AT_TS);
    for (int index = 0; index < (int)COUNT_OF(span_args); index++)
        add_arg(chrome, span_args[index], row, AT_FIRST_ARG + index);
    if (is_total && span->end - ts != dur)
        add_arg(chrome, "stated_dur", row, AT_DUR);
    if (strcmp(span->category, sequence_text(row, AT_CATEGORY)) != 0)
        add_arg(chrome, "category", row, AT_CATEGORY);
    add_arg_set(chrome, sqlite3_column_int64(row, AT_ARG_SET),
                sqlite3_column_type(row, AT_FIRST_ARG) != SQLITE_NULL);
    end_event(chrome);
}

static void leave_span(void *context, void *state)
{
    struct begun_span *span = state;
    if (!span->stays_open) {
        start_event(context, span->place, span->place.async_id != 0 ? 'e' : 'E', span->name,
                    span->category, span->end);
        end_event(context);
    }
    free(span->name);
    free(span->category);
}

/* The first columns are as for a span. The rest are arguments. */
static const char *const instant_queries[] = {
    "SELECT track_id, name, category, ts, NULL, arg_set_id FROM mark",
    "SELECT t.id, 'events lost', NULL, ts, NULL, NULL, dur, lost_events"
    " FROM gap JOIN thread_track t USING (utid) WHERE type = 'thread'",
    "SELECT t.id, 'not known', NULL, u.ts, NULL, NULL, u.dur, cause FROM unknown_time u"
    " JOIN thread h ON h.upid = u.upid AND coalesce(u.utid = h.utid, 1) JOIN thread_track t"
    " ON t.utid = h.utid WHERE type = 'thread' AND cause != 'rotated'"
    " AND u.ts BETWEEN start_ts AND end_ts",
    "SELECT t.id, 'collection', 'gc', ts, NULL, NULL, dur, pool, cause"
    " FROM gc JOIN thread_track t USING (utid) WHERE type = 'thread' AND ts IS NOT NULL",
};

static void start_instant(struct chrome *chrome, struct place place, bool of_process,
                          const char *name, const char *category, int64_t ts)
{
    place.async_id = 0;
    start_event(chrome, place, 'i', name, category, ts);
    fputs_unlocked(of_process ? ",\"s\":\"p\"" : ",\"s\":\"t\"", chrome->places.out);
}

static void take_instant(void *context, sqlite3_stmt *row)
{
    struct chrome *chrome = context;
    const struct place place =
        places_of_track(&chrome->places, sqlite3_column_int64(row, AT_TRACK));
    start_instant(chrome, place, place.async_id != 0, sequence_text(row, AT_NAME),
                  sequence_text(row, AT_CATEGORY), sqlite3_column_int64(row, AT_TS));
    add_arg_set(chrome, sqlite3_column_int64(row, AT_ARG_SET), false);
    for (int column = AT_ARG_SET + 1; column < sqlite3_column_count(row); column++)
        add_arg(chrome, sqlite3_column_name(row, column), row, column);
    end_event(chrome);
}

static const char endings_query[] = "SELECT upid, end_ts, ending, signal FROM process"
                                    " WHERE upid IN (SELECT upid FROM unfinished_span)";

static void take_ending(void *context, sqlite3_stmt *row)
{
    struct chrome *chrome = context;
    start_instant(chrome, places_of_process(&chrome->places, sqlite3_column_int64(row, 0)), true,
                  "last event", "", sqlite3_column_int64(row, 1));
    add_arg(chrome, "ending", row, 2);
    add_arg(chrome, "signal", row, 3);
    end_event(chrome);
}

static const char counters_query[] =
    "SELECT upid, name, ts, value FROM counter CROSS JOIN counter_track t ON t.id = track_id"
    " UNION ALL SELECT upid, 'heap ' || heap || ' bytes', ts, live_bytes FROM heap_timeline"
    " WHERE " NOT_MAPPED
    " UNION ALL SELECT upid, 'resident bytes', ts, resident FROM heartbeat JOIN process"
    " USING (upid) WHERE resident NOT NULL AND ts >= coalesce(window_start_ts, ts)";

/* Readers name a counter by its event and its key, with a space between. */
static void take_counter(void *context, sqlite3_stmt *row)
{
    struct chrome *chrome = context;
    char *name = row_text(row, 1);
    char *space = strrchr(name, ' ');
    if (space != NULL)
        *space = '\0';
    start_event(chrome, places_of_process(&chrome->places, sqlite3_column_int64(row, 0)), 'C', name,
                "", sqlite3_column_int64(row, 2));
    add_arg(chrome, space != NULL ? space + 1 : "value", row, 3);
    end_event(chrome);
    free(name);
}

/* Not the view `slice`, of which SQLite would make a copy to look an id up. */
#define PLACE_OF(end)                                     \
    "coalesce((SELECT track_id FROM span WHERE id = " end \
    "), (SELECT track_id FROM mark WHERE id = " end "))," \
    "coalesce((SELECT ts FROM span WHERE id = " end "), (SELECT ts FROM mark WHERE id = " end "))"
static const char flows_query[] =
    "SELECT id, " PLACE_OF("slice_out") ", " PLACE_OF("slice_in") " FROM flow";

static void take_flow(void *context, sqlite3_stmt *row)
{
    struct chrome *chrome = context;
    struct place from = places_of_track(&chrome->places, sqlite3_column_int64(row, 1));
    struct place to = places_of_track(&chrome->places, sqlite3_column_int64(row, 3));
    const int64_t start = sqlite3_column_int64(row, 2);
    const int64_t end = sqlite3_column_int64(row, 4);
    if (from.async_id != 0 || to.async_id != 0) {
        chrome->lost_flow_count++;
        return;
    }
    from.async_id = to.async_id = sqlite3_column_int64(row, 0);
    start_event(chrome, from, 's', "flow", "flow", start);
    end_event(chrome);
    start_event(chrome, to, 'f', "flow", "flow", end > start ? end : start);
    fputs(",\"bp\":\"e\"", chrome->places.out);
    end_event(chrome);
}

static const char window_starts_query[] =
    "SELECT t.id, max(ts + dur) FROM _unknown u JOIN _track t ON t.upid = u.upid"
    " AND coalesce(u.utid = t.utid, 1) WHERE cause = 0 AND ts + dur > 0 GROUP BY 1";

static void take_window_start(void *context, sqlite3_stmt *row)
{
    map_add(context, (uint64_t)row_number(row, 0), (uint64_t)row_number(row, 1));
}

static const char unknown_time_query[] =
    "SELECT 1 FROM unknown_time WHERE cause <> 'rotated' AND utid IS NULL LIMIT 1";

static void warn_of_unknown_time(void *context, sqlite3_stmt *row)
{
    (void)row;
    job_warn(context, "a viewer counts a pause, or the time between snapshots, in the spans that "
                      "were open; the instant 'not known' marks where it begins");
}

static void chrome_write(struct export_job *job, FILE *out)
{
    struct chrome chrome = {.places = places_open(job, out)};
    fputs(CHROME_EXPORT_START "\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    job_rows(job, window_starts_query, take_window_start, &chrome.window_starts);
    span_walk(job, &(struct span_visitor){span_columns, sizeof(struct begun_span), enter_span,
                                          leave_span, &chrome});
    for (size_t index = 0; index < COUNT_OF(instant_queries); index++)
        job_rows(job, instant_queries[index], take_instant, &chrome);
    job_rows(job, endings_query, take_ending, &chrome);
    job_rows(job, counters_query, take_counter, &chrome);
    job_rows(job, flows_query, take_flow, &chrome);
    fputs("\n]}\n", out);

    job_rows(job, unknown_time_query, warn_of_unknown_time, job);
    if (chrome.total_count > 0)
        job_warn(job, "totals have no start time, so they are laid end to end: %jd",
                 (intmax_t)chrome.total_count);
    if (chrome.shortened_count > 0)
        job_warn(job,
                 "totals that were shortened to fit their parents: %jd; stated_dur has their time",
                 (intmax_t)chrome.shortened_count);
    if (chrome.lost_flow_count > 0)
        job_warn(job, "flows of async or side tracks that were left out: %jd",
                 (intmax_t)chrome.lost_flow_count);
    places_close(&chrome.places);
    map_free(&chrome.next_root_ts);
    map_free(&chrome.window_starts);
}

const struct export_format chrome_export = {.write = chrome_write};
