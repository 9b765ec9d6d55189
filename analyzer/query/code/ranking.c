#include "analyzer/query/code/ranking.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/code/stack_frames.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"
#include "analyzer/sink/digest/digest.h"

#include <string.h>
#include <sys/param.h>

enum {
    COLUMN_HEAP,
    COLUMN_ESTIMATED,
    COLUMN_SPAN,
    COLUMN_PLACE, /* a stack's id, or a location */
    COLUMN_FIGURES = COLUMN_PLACE + 4,
};

struct loading {
    const struct code_request *request;
    struct code_ranking *ranking;
    ARRAY(int64_t) stacks; /* of the rows */
    bool drops_callers;
    struct {
        enum figure figure;
        bool is_own;
    } columns[MOST_MEASURES];
    int column_count;
};

char *code_location_source(const struct code_location *location, bool whole_path)
{
    if (location->file == NULL)
        return NULL;
    const char *file = whole_path ? location->file : basename(location->file);
    return location->line > 0 ? memory_format("%s:%jd", file, (intmax_t)location->line)
                              : memory_format("%s", file);
}

/* Counts an entry that stands for so many rows. Returns whether it is one to list. */
static bool admit(struct loading *loading, const struct code_entry *entry, int64_t rows)
{
    struct code_ranking *ranking = loading->ranking;
    const enum figure sorted = measure_figure(loading->request->sort);
    bool costs = false;
    bool costs_itself = false;
    for (int column = 0; column < loading->column_count; column++) {
        const enum figure figure = loading->columns[column].figure;
        ranking->whole[figure] = figure_add(ranking->whole[figure], entry->figures[figure]);
        if (measures[figure].is_signed)
            ranking->risen = figure_add(ranking->risen, MAX(entry->figures[figure], 0));
        if (figure_counts_older_blocks(figure))
            continue;
        costs |= entry->figures[figure] > 0;
        costs_itself |= loading->columns[column].is_own && entry->figures[figure] > 0;
    }
    /* A window also has rows for what only held memory in it. */
    if (figure_counts_older_blocks(sorted))
        costs_itself = entry->figures[sorted] != 0 && entry->figures[sorted] != QUERY_UNKNOWN;
    else if (!costs && loading->request->sort->weights->has_heaps &&
             !loading->request->keeps_callers)
        return false;
    /* A stack that ran seldom also waited, so those of the other kind would only be in the way. */
    const struct measure *sort = loading->request->sort;
    if (!sort->weights->has_heaps && !loading->request->keeps_callers &&
        entry->figures[measure_figure(sort)] == 0)
        return false;
    if (loading->drops_callers && !costs_itself) {
        ranking->has_callers = true;
        return false;
    }
    ranking->unlimited_count += rows;
    return ranking->unlimited_count <= loading->request->limit || loading->request->limit <= 0;
}

static void take_entry(void *context, sqlite3_stmt *row)
{
    struct loading *loading = context;
    struct code_ranking *ranking = loading->ranking;
    struct code_entry entry = {.estimated = sqlite3_column_int(row, COLUMN_ESTIMATED) != 0};
    for (int column = 0; column < loading->column_count; column++)
        entry.figures[loading->columns[column].figure] = row_number(row, COLUMN_FIGURES + column);
    if (!admit(loading, &entry, 1))
        return;
    entry.heap = row_optional_text(row, COLUMN_HEAP);
    entry.span_name = row_optional_text(row, COLUMN_SPAN);
    if (loading->request->by == BY_STACK)
        ARRAY_PUSH(&loading->stacks, sqlite3_column_int64(row, COLUMN_PLACE));
    else
        ARRAY_PUSH(&entry.frames, code_location_of(row, COLUMN_PLACE));
    ARRAY_PUSH(&ranking->rows, entry);
}

/* Each figure is named by its measure's number. */
static void add_columns(struct loading *loading, sqlite3_str *sql)
{
    const struct code_request *request = loading->request;
    const struct weights *weights = request->sort->weights;
    for (const struct measure *each = NULL; (each = weights_next(weights, each, true));) {
        const bool is_own = !measure_includes_callees(each);
        if (request->by == BY_STACK)
            sqlite3_str_appendf(sql, ", " KNOWN_SUM("%s"), each->weight, each->weight);
        else if (is_own && request->skip_standard && weights->has_heaps)
            sqlite3_str_appendf(sql, ", own_%s", each->weight);
        else
            sqlite3_str_appendf(sql, ", %s", each->column);
        sqlite3_str_appendf(sql, " AS figure%d", measure_figure(each));
        loading->columns[loading->column_count].figure = measure_figure(each);
        loading->columns[loading->column_count++].is_own = is_own;
    }
}

static char *ranking_query(struct loading *loading)
{
    const struct code_request *request = loading->request;
    const struct weights *weights = request->sort->weights;
    const bool by_stack = request->by == BY_STACK;
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "SELECT %s, %s, %s",
                        !weights->has_heaps ? "NULL AS heap, 0"
                        : by_stack          ? "heap, max(estimated)"
                                            : "heap, estimated",
                        request->by_span ? "span_name" : "NULL",
                        by_stack           ? "stack_id, 0, 0, 0"
                        : request->by_span ? "function, file, NULL AS line, 0"
                                           : "function, file, line, 0");
    add_columns(loading, sql);
    const char *view = request->by_span ? "span_function" : weights->views[request->by];
    const bool omits_recorder = request->omits_recorder && !weights->has_heaps;
    const bool narrows_view = omits_recorder && !by_stack && !request->by_span;
    sqlite3_str_appendf(sql, " FROM %z r WHERE ",
                        narrows_view ? stacks_rows_without(view, RECORDER_FUNCTION)
                                     : sqlite3_mprintf("%s", view));
    if (omits_recorder && !narrows_view)
        sqlite3_str_appendf(sql,
                            by_stack ? "NOT EXISTS (SELECT 1 FROM stack s JOIN frame f ON f.id = "
                                       "frame_id WHERE s.id = stack_id AND function = %Q) AND "
                                     : "function <> %Q AND ",
                            RECORDER_FUNCTION);
    if (request->heap != NULL)
        sqlite3_str_appendf(sql, "heap = %Q", request->heap);
    else
        sqlite3_str_appendall(sql, weights->usual_rows);
    if (request->needs_no_order && !by_stack)
        return sqlite3_str_finish(sql);
    sqlite3_str_appendf(sql, "%s ORDER BY figure%d DESC, figure%d DESC, %s",
                        by_stack ? " GROUP BY stack_id, heap" : "", measure_figure(request->sort),
                        measure_figure(measure_self(weights_lead(weights))),
                        by_stack ? "stack_id" : "function, file, line, heap");
    return sqlite3_str_finish(sql);
}

struct leader_order {
    struct columns *leaders;
    size_t sorted; /* a column */
};

/* As ranking_query() has them, and then the rows that stand for the others. */
static int compare_leaders(const void *left, const void *right, void *context)
{
    const struct leader_order *order = context;
    const struct {
        size_t column;
        bool ascending;
    } keys[] = {{LEADER_OTHERS, true},
                {order->sorted, false},
                {LEADER_FIGURES, false},
                {LEADER_STACK, true},
                {LEADER_HEAP, true}};
    int result = 0;
    for (size_t key = 0; result == 0 && key < COUNT_OF(keys); key++)
        result = figure_order(columns_at(order->leaders, keys[key].column, *(const size_t *)left),
                              columns_at(order->leaders, keys[key].column, *(const size_t *)right),
                              keys[key].ascending);
    return result;
}

static void take_leaders(struct loading *loading, struct columns *leaders,
                         const struct intern_table *names)
{
    size_t *rows = memory_zeroed(leaders->rows + 1, sizeof *rows);
    for (size_t row = 0; row < leaders->rows; row++)
        rows[row] = row;
    qsort_r(
        rows, leaders->rows, sizeof *rows, compare_leaders,
        &(struct leader_order){leaders, LEADER_FIGURES + digest_figure(loading->request->sort)});
    size_t columns[MOST_MEASURES] = {0};
    for (int index = 0; index < loading->column_count; index++)
        columns[index] = LEADER_FIGURES + digest_figure(&measures[loading->columns[index].figure]);
    for (const size_t *row = rows; row < rows + leaders->rows; row++) {
        struct code_entry entry = {.estimated = columns_at(leaders, LEADER_ESTIMATED, *row) != 0};
        for (int index = 0; index < loading->column_count; index++)
            entry.figures[loading->columns[index].figure] =
                columns_at(leaders, columns[index], *row);
        const int64_t others = columns_at(leaders, LEADER_OTHERS, *row);
        const uint64_t heap = (uint64_t)columns_at(leaders, LEADER_HEAP, *row);
        if (!admit(loading, &entry, MIN(MAX(others, 1), UINT32_MAX)) || others != 0)
            continue;
        if (heap - 1 < names->texts.count)
            entry.heap = memory_format("%s", intern_text(names, (uint32_t)heap));
        ARRAY_PUSH(&loading->stacks, columns_at(leaders, LEADER_STACK, *row));
        ARRAY_PUSH(&loading->ranking->rows, entry);
    }
    free(rows);
}

/* A stored digest has the first stacks of the usual heaps. */
static bool load_entries(sqlite3 *db, const char *query, struct loading *loading,
                         struct error *error)
{
    const struct code_request *request = loading->request;
    const bool wants_leaders = request->by == BY_STACK && request->sort->weights->has_heaps &&
                               request->heap == NULL && request->limit > 0 &&
                               request->limit <= LEADING_STACKS;
    struct digest *digest = wants_leaders ? digest_open(db) : NULL;
    const bool has_leaders = digest != NULL && digest->is_stored;
    struct columns *leaders =
        has_leaders ? digest_part(digest, request->sort->weights, DIGEST_LEADERS) : NULL;
    if (leaders != NULL)
        take_leaders(loading, leaders, digest_names(digest));
    const bool loaded = has_leaders ? digest_check(digest, error)
                                    : rows_each(db, query, take_entry, loading, error);
    digest_close(digest);
    return loaded;
}

/* Rows of a call, a stack, and the innermost location there; the longest waits first. */
static const char reasons_query[] =
    "SELECT text, stack_id, function, file, line FROM _stack_wait JOIN _name n ON n.id = reason"
    " CROSS JOIN stack s ON s.id = stack_id CROSS JOIN frame f ON f.id = frame_id AND position = 0"
    " GROUP BY stack_id, reason ORDER BY total(wait_dur) DESC, 1";

struct reason_search {
    const struct loading *loading;
    struct intern_table keys;
    size_t *rows_by_key;
};

static char *reason_key(enum row_key by, int64_t stack, const char *function, const char *file,
                        int64_t line)
{
    if (by == BY_STACK)
        return memory_format("%jd", (intmax_t)stack);
    return memory_format("%jd %zu %s%s", (intmax_t)(by == BY_LINE ? line : 0), strlen(function),
                         function, file ? file : "");
}

static void take_reason(void *context, sqlite3_stmt *row)
{
    const struct reason_search *search = context;
    char *key = reason_key(search->loading->request->by, row_number(row, 1), sequence_text(row, 2),
                           sequence_text(row, 3), row_number(row, 4));
    const uint32_t id = intern_find(&search->keys, key, strlen(key));
    free(key);
    if (id == 0)
        return;
    struct code_entry *entry = &search->loading->ranking->rows.items[search->rows_by_key[id]];
    if (entry->reason == NULL)
        entry->reason = row_text(row, 0);
    entry->has_other_reasons |= strcmp(entry->reason, sequence_text(row, 0)) != 0;
}

static bool load_reasons(sqlite3 *db, const struct loading *loading, struct error *error)
{
    const enum row_key by = loading->request->by;
    const size_t count = loading->ranking->rows.count;
    struct reason_search search = {loading,
                                   .rows_by_key = memory_zeroed(count + 1, sizeof(size_t))};
    for (size_t index = 0; index < count; index++) {
        const struct code_location *place = loading->ranking->rows.items[index].frames.items;
        char *key = reason_key(by, by == BY_STACK ? loading->stacks.items[index] : 0,
                               place->function, place->file, place->line);
        search.rows_by_key[intern(&search.keys, key, strlen(key))] = index;
        free(key);
    }
    const bool loaded = rows_each(db, reasons_query, take_reason, &search, error);
    intern_free(&search.keys);
    free(search.rows_by_key);
    return loaded;
}

bool code_ranking_load(sqlite3 *db, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error)
{
    *ranking = (struct code_ranking){0};
    struct loading loading = {.request = request,
                              .ranking = ranking,
                              .drops_callers = !request->keeps_callers &&
                                               !measure_includes_callees(request->sort)};
    char *query = ranking_query(&loading);
    const bool loaded = load_entries(db, query, &loading, error) &&
                        (request->by != BY_STACK ||
                         stack_frames_load(db, loading.stacks.items, request, ranking, error)) &&
                        (!measure_is_wait(request->sort) || load_reasons(db, &loading, error));
    for (int column = 0; column < loading.column_count; column++) {
        const enum figure figure = loading.columns[column].figure;
        ranking->whole[figure] = ranking->whole[measure_figure(measure_self(&measures[figure]))];
    }
    ARRAY_FREE(&loading.stacks);
    sqlite3_free(query);
    return loaded;
}

const char *code_entry_heap(const struct code_entry *entry)
{
    return entry->heap != NULL && strcmp(entry->heap, "malloc") != 0 ? entry->heap : NULL;
}

void code_ranking_free(struct code_ranking *ranking)
{
    for (size_t index = 0; index < ranking->rows.count; index++) {
        struct code_entry *entry = &ranking->rows.items[index];
        for (size_t depth = 0; depth < entry->frames.count; depth++) {
            free(entry->frames.items[depth].function);
            free(entry->frames.items[depth].file);
        }
        ARRAY_FREE(&entry->frames);
        free(entry->heap);
        free(entry->span_name);
        free(entry->reason);
    }
    ARRAY_FREE(&ranking->rows);
}

#define UNKNOWN_TIME "SELECT 1 FROM unknown_time u WHERE u.upid = heap.upid AND utid IS NULL"

static void take_facts(void *context, sqlite3_stmt *row)
{
    *(struct allocation_facts *)context = (struct allocation_facts){
        row_number(row, 0) > 0, row_number(row, 1) > 0, row_number(row, 2) > 0,
        row_number(row, 3) > 0, row_number(row, 4) > 0, row_number(row, 5) > 0,
        row_number(row, 6) > 0, row_number(row, 7) > 0, row_number(row, 8) > 0,
        row_number(row, 9) > 0};
}

bool allocation_facts_load(sqlite3 *db, struct allocation_facts *facts, struct error *error)
{
    return rows_each(db,
                     "SELECT max(" NOT_MAPPED "), max(NOT " NOT_MAPPED "), max(heap.estimated),"
                     " max(ending = 'died'), max(ending IN ('running', 'unknown')),"
                     " max(live_coverage <> 'whole' AND NOT heap.estimated AND " NOT_MAPPED "),"
                     " max(live_coverage = 'paused'),"
                     " max(NOT heap.estimated AND " NOT_MAPPED " AND EXISTS (" UNKNOWN_TIME
                     " AND cause <> 'rotated' AND ts < end_ts AND ts + dur > start_ts)),"
                     " max(heap.estimated AND EXISTS (" UNKNOWN_TIME " AND cause <> 'paused')),"
                     " (SELECT count(*) FROM unknown_time JOIN process USING (upid)"
                     " WHERE utid IS NULL AND cause <> 'paused' AND (end_ts > ts"
                     " AND end_ts <= ts + dur OR cause <> 'rotated' AND start_ts > ts"
                     " AND start_ts < ts + dur))"
                     " FROM heap JOIN process USING (upid)",
                     take_facts, facts, error);
}

const char *allocation_end_caveat(const struct allocation_facts *facts)
{
    if (facts->died)
        return "a process died";
    return facts->unended ? "a process had not ended" : NULL;
}

const char *allocation_live_caveat(const struct allocation_facts *facts,
                                   const struct measure *measure, bool by_place)
{
    if (facts->has_unknown_edge && !facts->skips_time)
        return "what was live at an edge of the selected time is not known; the end of the "
               "snapshot "
               "before that edge, if there is one, stands in for it";
    if (!measure->is_signed && (facts->lacks_blocks || facts->was_paused))
        return "live is a lower bound: it lacks blocks whose allocation is not in the events";
    if (measure->is_signed && facts->skips_time)
        return "growth is not known across a pause or between snapshots: these are only the blocks "
               "that were allocated in the last known stretch and stayed; --alloc sampled "
               "follows blocks from one snapshot to the next";
    if (measure->is_signed && facts->was_paused)
        return "blocks that a pause or another mode hid are not known, so what took their place "
               "counts as growth";
    if (measure->is_signed && facts->lacks_blocks)
        return "growth is an upper bound: blocks from before the recorded events are not known, so "
               "their release is not subtracted; --alloc sampled keeps them";
    if (!by_place || !facts->has_older_samples)
        return NULL;
    return measure->is_signed
               ? "blocks from outside the kept events have no span or thread, so one that only "
                 "replaces them seems to grow; for true growth use --by stack, without --in or "
                 "--thread"
               : "blocks from outside the kept events have no span or thread; to see them use --by "
                 "stack, without --in or --thread";
}
