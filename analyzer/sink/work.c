/* The rows of passes, tasks, and the collections that interrupt them. */
#include "analyzer/sink/state.h"

#include "analyzer/db/layers.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

#define COST_CELLS(cost)                                                                        \
    cell_known((cost)->of[PROFILE_TIME]), cell_known((cost)->of[PROFILE_ALLOC]),                \
        cell_known((cost)->of[PROFILE_TOP_HEAP]), cell_known((cost)->of[PROFILE_ABS_TOP_HEAP]), \
        cell_known((cost)->of[PROFILE_CPU]), cell_known((cost)->of[PROFILE_USER]),              \
        cell_known((cost)->of[PROFILE_IDLE]), cell_known((cost)->of[PROFILE_GC]),               \
        cell_known((cost)->of[PROFILE_RETAINED])

void sink_process_cost(struct sink *sink, uint32_t upid, const struct profile_cost *cost)
{
    STORE_RUN(sink->store, "REPLACE INTO _process_cost VALUES (?, ?,?,?,?,?,?,?,?,?)",
              cell_id(upid), COST_CELLS(cost));
}

/* `pass.recursion` */
static int64_t recursion_of(const struct rollup_place *place)
{
    if (place->outermost_in_name)
        return 0;
    return place->detail_row != 0 && !place->outermost_in_detail ? 2 : 1;
}

static struct work_row row_of(struct sink_track *track, const struct open_span *open)
{
    const struct work *work = open->work;
    const struct span_row *row = &open->row;
    const struct heap_usage usage = heaps_usage(&track->sink->input.heaps, track->thread.upid);
    return (struct work_row){
        .id = open->id,
        .upid = track->thread.upid,
        .utid = track->utid,
        .track = track->id,
        .path = open->place.path,
        .name = open->place.name,
        .outer_path = work->outer_pass != NULL ? work->outer_pass->path : 0,
        .outer_id = work->outer_pass != NULL ? work->outer_pass->id : 0,
        .detail = row->detail,
        .ts = row->ts,
        .dur = row->dur,
        .shape = row->shape,
        .serial = work->serial,
        .recursion = recursion_of(&open->place),
        .seen_alloc = row->alloc_bytes,
        .seen_growth = usage.peak_bytes - work->peak_before,
        .seen_peak = usage.peak_bytes,
        .seen_live = usage.live_bytes,
        .cost = work->cost,
    };
}

static void write_row(struct store *store, const struct work_row *row, const struct work *work)
{
    const bool is_timed = row->ts != SINK_UNKNOWN;
    STORE_INSERT(store, "_work", cell_id(row->id), cell_integer(work->is_task), cell_id(row->upid),
                 cell_id(row->utid), cell_id(row->track), cell_id(row->path), cell_id(row->name),
                 cell_id(row->detail), cell_signed(row->ts), cell_signed(row->dur),
                 cell_integer(row->shape), cell_id(row->serial), cell_integer(work->accumulates),
                 cell_integer(row->recursion), cell_id(row->outer_id), cell_id(work->pass_serial),
                 cell_id(work->pass_name), cell_signed(row->seen_alloc),
                 cell_if(is_timed, row->seen_growth), cell_if(is_timed, row->seen_peak),
                 cell_if(is_timed, row->seen_live), COST_CELLS(&row->cost));
}

static void refer_to_outer_pass(const struct work *work)
{
    if (work->outer_pass != NULL)
        work->outer_pass->is_referred_to = true;
}

bool work_join_sum(struct sink_track *track, const struct open_span *open)
{
    struct work *work = open->work;
    if (work->is_task || work->is_referred_to || open->place.is_folded)
        return false;
    const struct work_row row = row_of(track, open);
    const enum pass_fate fate = pass_sums_add(&track->sink->input.pass_sums, &row);
    if (fate == PASS_REFUSED)
        return false;
    if (fate == PASS_BEGAN_SUM)
        refer_to_outer_pass(work);
    free(work);
    return true;
}

void work_end(struct sink_track *track, const struct open_span *open)
{
    struct sink *sink = track->sink;
    const struct work_row row = row_of(track, open);
    write_row(sink->store, &row, open->work);
    refer_to_outer_pass(open->work);
    if (sink->keeps_only_paths)
        pass_sums_note_task(&sink->input.pass_sums, row.upid, open->work->pass_serial);
    free(open->work);
}

static struct pause stretch_of(uint32_t upid, uint32_t utid, int64_t ts, int64_t dur)
{
    struct pause stretch = {.upid = upid, .utid = utid, .start = ts, .end = ts};
    saturating_add(&stretch.end, dur);
    return stretch;
}

void sink_collection(struct sink_track *track, const struct sink_collection *collection)
{
    struct sink *sink = track->sink;
    const struct open_span *open = innermost(track);
    STORE_INSERT(sink->store, "_gc", cell_id(0), cell_id(track->thread.upid), cell_id(track->utid),
                 cell_id(open != NULL && open->pass != NULL ? open->pass->id : 0),
                 cell_id(collection->pool), cell_id(collection->cause), cell_known(collection->ts),
                 cell_known(collection->dur), cell_integer(collection->this_thread));
    if (collection->ts >= 0 && collection->dur >= 0)
        ARRAY_PUSH(&sink->input.pauses.all,
                   stretch_of(track->thread.upid, collection->this_thread ? track->utid : 0,
                              collection->ts, collection->dur));
}

/* paused(upid, utid, ts, dur) in SQL. */
static void paused(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const int64_t dur =
        pauses_during(sqlite3_user_data(context),
                      stretch_of((uint32_t)sqlite3_value_int64(values[0]),
                                 (uint32_t)sqlite3_value_int64(values[1]),
                                 sqlite3_value_int64(values[2]), sqlite3_value_int64(values[3])));
    if (dur >= 0)
        sqlite3_result_int64(context, dur);
}

/* sum_of_pass(upid, serial) in SQL. */
static void sum_of_pass(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const int64_t id =
        pass_sums_find(sqlite3_user_data(context), (uint32_t)sqlite3_value_int64(values[0]),
                       sqlite3_value_int64(values[1]));
    if (id != 0)
        sqlite3_result_int64(context, id);
}

void work_prepare(struct sink *sink)
{
    store_add_function(sink->store, "paused", 4, paused, &sink->input.pauses);
    store_add_function(sink->store, "sum_of_pass", 2, sum_of_pass, &sink->input.pass_sums);
}

/* Later rows may be of an input that was fed while this one was suspended. */
#define OF_INPUT "id >= ?1 AND coalesce(upid BETWEEN ?2 AND ?3, 1)"
#define INPUT_CELLS(input) \
    cell_id((input).first_span_id), cell_id((input).first_upid), cell_id((input).last_upid)

static void settle_sums(struct sink *sink)
{
    struct pass_sums *sums = &sink->input.pass_sums;
    pass_sums_settle(sums, &sink->input.pauses);
    for (size_t index = 0; index < sums->all.count; index++)
        write_row(sink->store, &sums->all.items[index].row, &(struct work){0});
    if (sums->of_task.count > 0) {
        STORE_RUN(sink->store,
                  "UPDATE _work SET pass_id = sum_of_pass(upid, pass_serial)"
                  " WHERE id >= ? AND is_task AND pass_id IS NULL",
                  cell_id(sink->input.first_span_id));
        store_wait(sink->store);
    }
    pass_sums_free(sums);
}

void work_settle(struct sink *sink)
{
    if (sink->input.pauses.all.count > 0)
        pauses_merge(&sink->input.pauses);
    settle_sums(sink);
    STORE_RUN(sink->store,
              "UPDATE _work AS t SET pass_id = (SELECT id FROM _work"
              " WHERE NOT is_task AND upid = t.upid AND serial = t.pass_serial)"
              " WHERE id >= ? AND is_task AND pass_id IS NULL",
              cell_id(sink->input.first_span_id));
    if (sink->spans != NULL)
        STORE_RUN(sink->store,
                  "INSERT INTO _flow SELECT NULL, * FROM (SELECT coalesce(lag(id) OVER"
                  " (PARTITION BY upid, coalesce(serial, -id) ORDER BY ts, id), pass_id) AS out, id"
                  " FROM _work WHERE " OF_INPUT " AND is_task AND ts NOT NULL) WHERE out NOT NULL",
                  INPUT_CELLS(sink->input));
    if (sink->input.pauses.all.count == 0)
        return;
    STORE_RUN(sink->store,
              "UPDATE _work SET gc_dur = paused(upid, utid, ts, dur)"
              " WHERE " OF_INPUT " AND gc_dur IS NULL AND ts IS NOT NULL",
              INPUT_CELLS(sink->input));
    STORE_RUN(sink->store,
              "UPDATE _process_cost SET gc_dur = paused(upid, 0, 0, ?)"
              " WHERE upid BETWEEN ? AND ? AND gc_dur IS NULL",
              cell_integer(INT64_MAX), cell_id(sink->input.first_upid),
              cell_id(sink->input.last_upid));
    store_wait(sink->store);
    ARRAY_FREE(&sink->input.pauses.all);
}

#define PROBED(key, condition)                                            \
    "SELECT " key ", CAST(total(alloc_bytes) AS INT) AS bytes FROM _work" \
    " WHERE NOT is_task AND alloc_bytes IS NOT NULL AND " condition " GROUP BY " key

/* clang-format off */
#define FILLING(own) { \
    "UPDATE _summary" own " AS r SET alloc_bytes = bytes" \
    " FROM (" PROBED("name", "recursion = 0") ") p" \
    " WHERE r.name = p.name AND r.alloc_bytes IS NULL", \
    "UPDATE _detail_summary" own " AS r SET alloc_bytes = bytes" \
    " FROM (" PROBED("name, detail", "recursion < 2") ") p" \
    " WHERE r.name = p.name AND r.detail = p.detail AND r.alloc_bytes IS NULL", \
    "UPDATE _path" own " AS r SET alloc_bytes = bytes FROM (" PROBED("path", "1") ") p" \
    " WHERE r.id = p.path AND r.alloc_bytes IS NULL", \
    /* The spans around the outermost passes. */ \
    "WITH RECURSIVE up(id, bytes) AS (" PROBED("path", "pass_id IS NULL") \
    " UNION ALL SELECT parent_id, bytes FROM up JOIN _path USING (id))" \
    " UPDATE _path" own " AS r SET alloc_bytes = bytes" \
    " FROM (SELECT id, CAST(total(bytes) AS INT) AS bytes FROM up GROUP BY id) p" \
    " WHERE r.id = p.id AND r.alloc_bytes IS NULL"}
/* clang-format on */

void work_fill_rollups(struct store *store, bool in_selection)
{
    static const char *const updates[][4] = {FILLING(""), FILLING(IN_SELECTION)};
    for (size_t index = 0; index < COUNT_OF(updates[0]); index++)
        store_run(store, updates[in_selection][index], NULL, 0);
}
