#include "analyzer/query/spans/profile.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

/* In the order of enum profile_column, up to PROFILE_RETAINED. */
#define AFTER_ALLOC \
    "m.top_heap, m.abs_top_heap, m.cpu_dur, m.user_dur, m.idle_dur, m.gc_dur, m.retained_heap"

/* One query gives each process, then its passes, then its tasks. */
enum {
    ROW_PROCESS,
    ROW_PASS,
};

enum {
    WORK_KIND = 1,
    WORK_ID,
    WORK_PASS,
    WORK_NAME,
    WORK_ACCUMULATES,
    WORK_COST,
};

struct builder {
    struct profile profile;
    struct map rows_by_pass; /* to the row plus one */
    void (*take)(void *context, const struct profile *profile);
    void *context;
};

static struct profile_cost cost_in(sqlite3_stmt *row, int first_column)
{
    struct profile_cost cost = profile_cost_unknown();
    for (int column = 0; column <= PROFILE_RETAINED; column++)
        if (row_number(row, first_column + column) >= 0)
            cost.of[column] = row_number(row, first_column + column);
    return cost;
}

static uint32_t row_of_pass(const struct builder *builder, int64_t id, uint32_t absent)
{
    const uint64_t known = map_get(&builder->rows_by_pass, (uint64_t)id);
    return known != 0 ? (uint32_t)(known - 1) : absent;
}

static void add_pass(struct builder *builder, sqlite3_stmt *row, const struct profile_cost *cost)
{
    struct profile *profile = &builder->profile;
    char *name = row_text(row, WORK_NAME);
    const uint32_t at = profile_tree_enter(
        &profile->tree, row_of_pass(builder, row_number(row, WORK_PASS), PROFILE_ROOT),
        intern(&profile->names, name, strlen(name)), row_number(row, WORK_ACCUMULATES) == 1);
    free(name);
    map_add(&builder->rows_by_pass, (uint64_t)row_number(row, WORK_ID), (uint64_t)at + 1);
    profile_tree_add(&profile->tree, at, cost);
    if (profile->first_top_heap < 0 && cost->of[PROFILE_TOP_HEAP] >= 0)
        profile->first_top_heap = cost->of[PROFILE_ABS_TOP_HEAP] - cost->of[PROFILE_TOP_HEAP];
}

static void add_task(struct builder *builder, sqlite3_stmt *row, const struct profile_cost *cost)
{
    struct profile_cost beside = profile_cost_unknown();
    beside.of[PROFILE_TASK_TIME] = cost->of[PROFILE_TIME];
    beside.of[PROFILE_TASK_CPU] = cost->of[PROFILE_CPU];
    beside.of[PROFILE_TASK_ALLOC] = cost->of[PROFILE_ALLOC];
    profile_tree_add(&builder->profile.tree,
                     row_of_pass(builder, row_number(row, WORK_PASS), PROFILE_NO_ROW), &beside);
}

static void hand_over(struct builder *builder)
{
    struct profile *profile = &builder->profile;
    if (profile->names.texts.count > 0)
        builder->take(builder->context, profile);
    free(profile->program);
    profile_tree_release(&profile->tree);
    intern_free(&profile->names);
    map_free(&builder->rows_by_pass);
    *profile = (struct profile){.process_count = profile->process_count};
    builder->rows_by_pass = (struct map){0};
}

static void take_row(void *context, sqlite3_stmt *row)
{
    struct builder *builder = context;
    const struct profile_cost cost = cost_in(row, WORK_COST);
    switch (row_number(row, WORK_KIND)) {
    case ROW_PROCESS:
        hand_over(builder);
        builder->profile.pid = row_number(row, WORK_ID);
        builder->profile.program = row_text(row, WORK_NAME);
        builder->profile.total = cost;
        builder->profile.first_top_heap = cost.of[PROFILE_ABS_TOP_HEAP];
        break;
    case ROW_PASS:
        add_pass(builder, row, &cost);
        break;
    default:
        add_task(builder, row, &cost);
    }
}

bool profiles_each(sqlite3 *db, void (*take)(void *context, const struct profile *profile),
                   void *context, struct error *error)
{
    static const char rows[] =
        "SELECT w.* FROM ("
        "SELECT upid, 0 AS kind, pid AS id, NULL,"
        " CASE WHEN coalesce(pid, ending) IS NULL THEN (SELECT path FROM input WHERE id = input_id)"
        " ELSE name END, NULL, coalesce(m.time_dur, end_ts - start_ts),"
        " CASE WHEN m.upid THEN m.alloc_bytes ELSE p.alloc_bytes END, " AFTER_ALLOC
        " FROM process p LEFT JOIN process_measurement m USING (upid)"
        " UNION ALL SELECT upid, 1, id, parent_id, name, accumulates, m.time_dur, m.alloc_bytes,"
        " m.top_heap, m.abs_top_heap, m.cpu_dur, m.user_dur, m.idle_dur,"
        " CASE WHEN NOT unfinished THEN m.gc_dur END, m.retained_heap"
        " FROM pass JOIN measurement m USING (id)"
        " UNION ALL SELECT upid, 2, id, pass_id, NULL, NULL, m.time_dur, "
        "m.alloc_bytes, " AFTER_ALLOC " FROM task JOIN measurement m USING (id)"
        ") w JOIN process USING (upid) ORDER BY start_ts, upid, kind, id";
    int64_t count = 0;
    if (!rows_each(db, "SELECT count(DISTINCT upid) FROM pass", row_take_number, &count, error))
        return false;
    struct builder builder = {
        .profile.process_count = (size_t)count, .take = take, .context = context};
    const bool loaded = rows_each(db, rows, take_row, &builder, error);
    hand_over(&builder);
    return loaded;
}

static const char *name_text(const void *context, uint32_t name, uint32_t *size)
{
    const char *text = intern_text(context, name);
    *size = (uint32_t)strlen(text);
    return text;
}

void profile_print(const struct profile *profile, unsigned columns, FILE *out)
{
    const struct profile_printing printing = {
        .out = out,
        .columns = columns,
        .total = profile->total,
        .first_top_heap = profile->first_top_heap,
        .name_text = name_text,
        .context = &profile->names,
    };
    profile_tree_print(&profile->tree, &printing);
}

const char *const stream_columns[STREAM_COLUMNS] = {
    "kind", "name", "detail", "pass", "tid",   "start",    "wall",
    "cpu",  "user", "idle",   "gc",   "alloc", "top_heap", "retained",
};

struct streamer {
    void (*take)(void *context, const struct stream_entry *entry);
    void *context;
};

static void take_entry(void *context, sqlite3_stmt *row)
{
    const struct streamer *streamer = context;
    struct stream_entry entry;
    for (int column = 0; column < STREAM_TEXTS; column++)
        entry.texts[column] = (const char *)sqlite3_column_text(row, column);
    for (int column = STREAM_TEXTS; column < STREAM_COLUMNS; column++)
        entry.numbers[column - STREAM_TEXTS] = row_number(row, column);
    streamer->take(streamer->context, &entry);
}

#define TID "(SELECT tid FROM thread WHERE utid = w.utid)"
#define STREAM_TIMES                                                                      \
    TID ", ts, coalesce(m.cpu_dur + m.idle_dur, dur), m.cpu_dur, m.user_dur, m.idle_dur," \
        " w.gc_dur, w.alloc_bytes"

bool stream_each(sqlite3 *db, void (*take)(void *context, const struct stream_entry *entry),
                 void *context, struct error *error)
{
    struct streamer streamer = {take, context};
    return rows_each(
        db,
        "SELECT 'pass', name, detail, NULL, " STREAM_TIMES
        ", w.top_heap, w.retained_heap, upid, ts + dur AS end_ts, -id AS inner_first"
        " FROM pass w JOIN measurement m USING (id)"
        " UNION ALL SELECT 'task', purpose, NULL, pass_name, " STREAM_TIMES
        ", m.top_heap, m.retained_heap, upid, ts + dur, -id"
        " FROM task w JOIN measurement m USING (id)"
        " UNION ALL SELECT 'gc', pool, cause, NULL, " TID
        ", ts, dur, NULL, NULL, NULL, NULL, NULL, NULL, NULL, upid, ts + dur, NULL FROM gc w"
        " ORDER BY upid, end_ts, inner_first",
        take_entry, &streamer, error);
}
