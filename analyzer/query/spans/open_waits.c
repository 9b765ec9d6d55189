#include "analyzer/query/spans/open_waits.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/rows.h"

#include <inttypes.h>
#include <string.h>

/* A wait has a row for each snapshot that it was open in, each from where the one before ends. */
static const char select_waits[] =
    "SELECT utid, tid, t.name, reason, s.dur + (WITH RECURSIVE piece(ts, dur) AS (SELECT s.ts, 0"
    "  UNION SELECT e.ts, e.dur FROM piece p CROSS JOIN unknown_time u CROSS JOIN sample e"
    "  WHERE u.upid = t.upid AND u.ts = p.ts AND cause = 'between_snapshots' AND e.utid = s.utid"
    "  AND e.state = s.state AND e.ts + e.dur = p.ts AND e.dur > 0) SELECT sum(dur) FROM piece),"
    " stack_id, holder_tid"
    " FROM thread t JOIN sample s USING (utid) WHERE upid = %lld AND s.unfinished"
    " ORDER BY holder_tid IS NULL, is_main_thread DESC, utid";

static const char select_last_samples[] =
    "SELECT utid, tid, t.name, '', max(0, end_ts - max(ts)), stack_id, NULL"
    " FROM thread t CROSS JOIN sample s USING (utid) CROSS JOIN stack k ON k.id = stack_id"
    " WHERE upid = %lld AND t.unfinished AND state = 'running' AND NOT EXISTS"
    "  (SELECT 1 FROM frame WHERE id = frame_id AND function = '" RECORDER_FUNCTION "')"
    " GROUP BY utid HAVING NOT EXISTS (SELECT 1 FROM sample WHERE utid = t.utid AND unfinished)"
    " ORDER BY 5";

static const char select_last_stacks[] =
    "SELECT function, file, line, utid, tid, t.name, max(0, end_ts - ts)"
    " FROM last_stack s JOIN thread t USING (utid) WHERE s.upid = %lld AND NOT EXISTS"
    "  (SELECT 1 FROM sample WHERE utid = t.utid AND (unfinished OR state = 'running'))"
    " ORDER BY utid, position";

static const char select_frames[] =
    "WITH RECURSIVE chain(id, depth) AS (VALUES (%lld, 0) UNION ALL"
    "  SELECT caller_id, depth + 1 FROM chain JOIN stack USING (id) WHERE caller_id < id)"
    " SELECT coalesce(function, '...'), file, line FROM chain CROSS JOIN stack USING (id)"
    " LEFT JOIN frame f ON f.id = frame_id ORDER BY depth, position";

static void take_wait(void *context, sqlite3_stmt *row)
{
    open_wait_list *waits = context;
    const struct open_wait wait = {
        .utid = row_number(row, 0),
        .tid = row_number(row, 1),
        .thread_name = row_text(row, 2),
        .call = row_text(row, 3),
        .dur = row_number(row, 4),
        .stack = row_number(row, 5),
        .holder_tid = row_number(row, 6),
    };
    ARRAY_PUSH(waits, wait);
}

void wait_frame_take(void *frames, sqlite3_stmt *row)
{
    struct wait_frame frame = {row_text(row, 0), NULL};
    char *file = row_text(row, 1);
    if (*file != '\0' && row_number(row, 2) > 0)
        frame.place = memory_format("%s:%" PRId64, basename(file), row_number(row, 2));
    free(file);
    ARRAY_PUSH((wait_frame_list *)frames, frame);
}

void wait_frames_free(wait_frame_list *frames)
{
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].function);
        free(frames->items[i].place);
    }
    ARRAY_FREE(frames);
}

/* Each thread's rows come together. */
static void take_last_stack(void *context, sqlite3_stmt *row)
{
    open_wait_list *waits = context;
    const int64_t utid = row_number(row, 3);
    if (waits->count == 0 || ARRAY_LAST(waits)->utid != utid) {
        const struct open_wait last = {
            .utid = utid,
            .tid = row_number(row, 4),
            .thread_name = row_text(row, 5),
            .call = memory_format("%s", ""),
            .dur = row_number(row, 6),
            .stack = -utid, /* like no other */
            .holder_tid = QUERY_UNKNOWN,
            .is_last_stack = true,
        };
        ARRAY_PUSH(waits, last);
    }
    wait_frame_take(&ARRAY_LAST(waits)->frames, row);
}

struct open_wait *open_waits_follow(const open_wait_list *waits, const struct open_wait *wait)
{
    for (size_t i = 0; i < waits->count && wait->holder_tid != QUERY_UNKNOWN; i++)
        if (waits->items[i].tid == wait->holder_tid)
            return &waits->items[i];
    return NULL;
}

/* A walk that meets its own trail has found a circle. Each wait is walked through once. */
static void mark_circles(open_wait_list *waits)
{
    size_t *walks = memory_zeroed(waits->count + 1, sizeof *walks);
    for (size_t walk = 1; walk <= waits->count; walk++) {
        struct open_wait *at = &waits->items[walk - 1];
        for (; at != NULL && walks[at - waits->items] == 0; at = open_waits_follow(waits, at))
            walks[at - waits->items] = walk;
        for (; at != NULL && walks[at - waits->items] == walk && !at->is_in_circle;
             at = open_waits_follow(waits, at))
            at->is_in_circle = true;
    }
    free(walks);
}

bool open_waits_load(sqlite3 *db, int64_t upid, open_wait_list *waits, struct error *error)
{
    *waits = (open_wait_list){0};
    bool loaded = rows_formatted(db, take_wait, waits, error, select_waits, (long long)upid) &&
                  rows_formatted(db, take_wait, waits, error, select_last_samples, (long long)upid);
    for (size_t i = 0; loaded && i < waits->count; i++)
        loaded = rows_formatted(db, wait_frame_take, &waits->items[i].frames, error, select_frames,
                                (long long)waits->items[i].stack);
    loaded = loaded &&
             rows_formatted(db, take_last_stack, waits, error, select_last_stacks, (long long)upid);
    mark_circles(waits);
    return loaded;
}

void open_waits_free(open_wait_list *waits)
{
    for (size_t i = 0; i < waits->count; i++) {
        struct open_wait *wait = &waits->items[i];
        wait_frames_free(&wait->frames);
        free(wait->thread_name);
        free(wait->call);
    }
    ARRAY_FREE(waits);
}
