#include "analyzer/query/memory/pass_allocations.h"

#include "analyzer/query/rows.h"

/* clang-format off */
static const char query[] =
    "SELECT " KNOWN_SUM("a.alloc_bytes") "," KNOWN_SUM("a.alloc_count") ","
    KNOWN_SUM("peak_bytes") "," KNOWN_SUM("leaked_bytes") "," KNOWN_SUM("leaked_count") ","
    KNOWN_SUM("short_lived_count") "," KNOWN_SUM("live_bytes") "," KNOWN_SUM("growth_bytes")
    ", coalesce(name, '" OUTSIDE_ANY_SPAN "'), heap, max(estimated)"
    " FROM path_alloc a LEFT JOIN call_tree ON id = path_id WHERE heap = %Q GROUP BY name"
    " UNION ALL SELECT self_alloc_bytes, self_alloc_count, NULL, NULL, NULL, NULL, NULL, NULL, name,"
    " 'malloc', 0"
    " FROM summary WHERE self_alloc_bytes > 0 AND NOT EXISTS (SELECT 1 FROM path_alloc)"
    " ORDER BY 1 DESC";
/* clang-format on */

/* The query's first columns. */
static const enum figure figures[] = {
    FIGURE_SELF_ALLOC_BYTES, FIGURE_SELF_ALLOC_COUNT, FIGURE_PEAK_BYTES, FIGURE_LEAKED_BYTES,
    FIGURE_LEAKED_COUNT,     FIGURE_SHORT_LIVED,      FIGURE_LIVE_BYTES, FIGURE_GROWTH_BYTES};

enum {
    COLUMN_NAME = COUNT_OF(figures),
    COLUMN_HEAP,
    COLUMN_ESTIMATED,
};

static void take_pass(void *context, sqlite3_stmt *row)
{
    struct code_ranking *ranking = context;
    struct code_entry entry = {.heap = row_text(row, COLUMN_HEAP),
                               .estimated = row_number(row, COLUMN_ESTIMATED) > 0};
    for (int column = 0; column < COLUMN_NAME; column++) {
        const enum figure figure = figures[column];
        entry.figures[figure] = row_number(row, column);
        ranking->whole[figure] = figure_add(ranking->whole[figure], entry.figures[figure]);
    }
    if (entry.figures[FIGURE_GROWTH_BYTES] > 0)
        ranking->risen = figure_add(ranking->risen, entry.figures[FIGURE_GROWTH_BYTES]);
    ARRAY_PUSH(&entry.frames, (struct code_location){.function = row_text(row, COLUMN_NAME),
                                                     .line = QUERY_UNKNOWN});
    ARRAY_PUSH(&ranking->rows, entry);
    ranking->unlimited_count++;
}

bool pass_allocations_load(sqlite3 *db, const char *heap, struct code_ranking *ranking,
                           struct error *error)
{
    *ranking = (struct code_ranking){0};
    return rows_formatted(db, take_pass, ranking, error, query, heap);
}
