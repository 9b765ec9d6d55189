#include "analyzer/query/code/ranking.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <inttypes.h>

const struct figure_info code_figure_infos[CODE_FIGURES] = {
    [CODE_SELF_BYTES] = {"self_alloc_bytes", "self-alloc", UNIT_BYTES},
    [CODE_SELF_COUNT] = {"self_alloc_count", "self-allocs", UNIT_COUNT},
    [CODE_PEAK_BYTES] = {"peak_bytes", "peak", UNIT_BYTES},
    [CODE_LEAKED_BYTES] = {"leaked_bytes", "leaked", UNIT_BYTES},
    [CODE_LEAKED_COUNT] = {"leaked_count", "leaks", UNIT_COUNT},
    [CODE_SHORT_LIVED] = {"short_lived_count", "short-lived", UNIT_COUNT},
    [CODE_BYTES] = {"alloc_bytes", "alloc", UNIT_BYTES},
    [CODE_COUNT] = {"alloc_count", "allocs", UNIT_COUNT},
};

enum {
    COLUMN_HEAP = CODE_FIGURES,
    COLUMN_ESTIMATED,
    COLUMN_PLACE, /* a stack's id, or a location */
};

/* In the order of enum code_figure. */
#define SELF_FIGURES                                                               \
    "self_alloc_bytes, self_alloc_count, peak_bytes, leaked_bytes, leaked_count, " \
    "short_lived_count"
#define OWN_FIGURES                                                                         \
    "own_alloc_bytes, own_alloc_count, own_peak_bytes, own_leaked_bytes, own_leaked_count," \
    " own_short_lived_count"
/* clang-format off */
#define STACK_FIGURES \
    KNOWN_SUM("alloc_bytes") "," KNOWN_SUM("alloc_count") "," KNOWN_SUM("peak_bytes") "," \
    KNOWN_SUM("leaked_bytes") "," KNOWN_SUM("leaked_count") "," KNOWN_SUM("short_lived_count") "," \
    KNOWN_SUM("alloc_bytes") "," KNOWN_SUM("alloc_count")
/* clang-format on */

struct loading {
    const struct code_request *request;
    struct code_ranking *ranking;
    ARRAY(int64_t) stacks; /* of the rows */
};

static struct code_location location_of(sqlite3_stmt *row, int column)
{
    return (struct code_location){row_text(row, column), row_optional_text(row, column + 1),
                                  row_number(row, column + 2),
                                  sqlite3_column_int(row, column + 3) != 0};
}

static void take_entry(void *context, sqlite3_stmt *row)
{
    struct loading *loading = context;
    struct code_ranking *ranking = loading->ranking;
    struct code_entry entry = {.estimated = sqlite3_column_int(row, COLUMN_ESTIMATED) != 0};
    for (int figure = 0; figure < CODE_FIGURES; figure++) {
        entry.figures[figure] = row_number(row, figure);
        ranking->whole[figure] = figure_add(ranking->whole[figure], entry.figures[figure]);
    }
    const enum code_figure sort = loading->request->sort;
    /* A function that only passes the call on has no place in a ranking of self figures. */
    if (sort < CODE_BYTES && entry.figures[CODE_SELF_COUNT] <= 0 &&
        entry.figures[CODE_SELF_BYTES] <= 0 && entry.figures[CODE_PEAK_BYTES] <= 0 &&
        entry.figures[CODE_LEAKED_BYTES] <= 0)
        return;
    if (ranking->unlimited_count++ >= loading->request->limit && loading->request->limit > 0)
        return;
    entry.heap = row_text(row, COLUMN_HEAP);
    if (loading->request->by == CODE_BY_STACK)
        ARRAY_PUSH(&loading->stacks, sqlite3_column_int64(row, COLUMN_PLACE));
    else
        ARRAY_PUSH(&entry.frames, location_of(row, COLUMN_PLACE));
    ARRAY_PUSH(&ranking->rows, entry);
}

static char *ranking_query(const struct code_request *request, const char *heaps)
{
    const int sort_column = (int)request->sort + 1;
    if (request->by == CODE_BY_STACK)
        return memory_format("SELECT " STACK_FIGURES ", heap, max(estimated), stack_id"
                             " FROM stack_alloc WHERE %s GROUP BY stack_id, heap"
                             " ORDER BY %d DESC, 1 DESC, stack_id",
                             heaps, sort_column);
    return memory_format("SELECT %s, alloc_bytes, alloc_count, heap, estimated, function, file,"
                         " line, 0 FROM %s WHERE %s"
                         " ORDER BY %d DESC, 1 DESC, function, file, line, heap",
                         request->skip_standard ? OWN_FIGURES : SELF_FIGURES,
                         request->by == CODE_BY_LINE ? "line_alloc" : "function_alloc", heaps,
                         sort_column);
}

/* A caller's id is lower, which also keeps a damaged database from leading in circles. */
static const char frames_query[] =
    "WITH RECURSIVE chain(id, caller_id, frame_id) AS (SELECT * FROM stack WHERE id = ?1 UNION ALL"
    " SELECT s.* FROM chain c JOIN stack s ON s.id = c.caller_id AND s.id < c.id)"
    " SELECT function, file, line, inlined, is_standard FROM chain CROSS JOIN frame"
    " ON frame.id = frame_id WHERE NOT is_allocator ORDER BY chain.id DESC, position";

static void read_frames(sqlite3_stmt *row, bool skip_standard, code_locations *frames)
{
    while (sqlite3_step(row) == SQLITE_ROW)
        if (!skip_standard || sqlite3_column_int(row, 4) == 0)
            ARRAY_PUSH(frames, location_of(row, 0));
}

static bool load_frames(sqlite3 *db, const struct loading *loading, struct error *error)
{
    sqlite3_stmt *row = NULL;
    int result = sqlite3_prepare_v2(db, frames_query, -1, &row, NULL);
    for (size_t index = 0; result == SQLITE_OK && index < loading->stacks.count; index++) {
        code_locations *frames = &loading->ranking->rows.items[index].frames;
        sqlite3_bind_int64(row, 1, loading->stacks.items[index]);
        read_frames(row, loading->request->skip_standard, frames);
        result = sqlite3_reset(row);
        if (frames->count == 0 && result == SQLITE_OK) {
            read_frames(row, false, frames);
            result = sqlite3_reset(row);
        }
        if (frames->count == 0)
            ARRAY_PUSH(frames, (struct code_location){.function = memory_format("(unknown)"),
                                                      .line = QUERY_UNKNOWN});
    }
    sqlite3_finalize(row);
    return result == SQLITE_OK ||
           error_set(error, "the stacks cannot be read: %s", sqlite3_errstr(result));
}

bool code_ranking_load(sqlite3 *db, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error)
{
    *ranking = (struct code_ranking){0};
    struct loading loading = {.request = request, .ranking = ranking};
    char *heaps = request->heap != NULL ? sqlite3_mprintf("heap = %Q", request->heap)
                                        : sqlite3_mprintf(NOT_MAPPED);
    char *query = ranking_query(request, heaps);
    sqlite3_free(heaps);
    const bool loaded = rows_each(db, query, take_entry, &loading, error) &&
                        (request->by != CODE_BY_STACK || load_frames(db, &loading, error));
    ranking->whole[CODE_BYTES] = ranking->whole[CODE_SELF_BYTES];
    ranking->whole[CODE_COUNT] = ranking->whole[CODE_SELF_COUNT];
    ARRAY_FREE(&loading.stacks);
    free(query);
    return loaded;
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
    }
    ARRAY_FREE(&ranking->rows);
}

static void take_facts(void *context, sqlite3_stmt *row)
{
    *(struct allocation_facts *)context = (struct allocation_facts){
        row_number(row, 0) > 0, row_number(row, 1) > 0, row_number(row, 2) > 0,
        row_number(row, 3) > 0, row_number(row, 4) > 0};
}

bool allocation_facts_load(sqlite3 *db, struct allocation_facts *facts, struct error *error)
{
    return rows_each(db,
                     "SELECT max(" NOT_MAPPED "), max(NOT " NOT_MAPPED "), max(heap.estimated),"
                     " max(ending = 'died'), max(ending IN ('running', 'unknown'))"
                     " FROM heap JOIN process USING (upid)",
                     take_facts, facts, error);
}

const char *allocation_end_word(const struct allocation_facts *facts)
{
    if (facts->died)
        return "live at death";
    return facts->unended ? "live at end" : "leaked";
}
