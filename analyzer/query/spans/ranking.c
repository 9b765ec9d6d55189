#include "analyzer/query/spans/ranking.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <inttypes.h>
#include <string.h>

static const struct source {
    const char *view;
    const char *detail;
} sources[] = {
    [BY_NAME] = {"summary", "NULL"},
    [BY_DETAIL] = {"detail_summary", "detail"},
};

typedef ARRAY(struct ranking_row) ranking_rows;

static void take_row(void *context, sqlite3_stmt *row)
{
    ranking_rows *rows = context;
    ARRAY_PUSH(rows, (struct ranking_row){.name = row_text(row, 0),
                                          .detail = row_optional_text(row, 1),
                                          .cost = row_cost(row, 2)});
    int64_t *figure = &ARRAY_LAST(rows)->cost.figures[FIGURE_P50_DUR];
    for (int column = 2 + FIGURE_COUNT; column < sqlite3_column_count(row); column++)
        *figure++ = row_number(row, column);
}

static void take_outermost(void *context, sqlite3_stmt *row)
{
    const struct cost cost = row_cost(row, 0);
    whole_add(context, &cost, row_number(row, FIGURE_COUNT) == 1);
}

bool ranking_load_whole(sqlite3 *db, struct ranking *ranking, struct error *error)
{
    struct whole whole = whole_unknown();
    const bool loaded =
        rows_each(db, "SELECT " COST_COLUMNS ", overlaps FROM call_tree WHERE parent_id IS NULL",
                  take_outermost, &whole, error);
    ranking->whole = whole_cost(&whole);
    return loaded;
}

bool ranking_load(sqlite3 *db, const struct ranking_request *request, struct ranking *ranking,
                  struct error *error)
{
    const struct source *source = &sources[request->by];
    /* Totals that overlap others have no self time to rank them by. */
    const char *ties = request->sort == FIGURE_SELF_DUR ? "(self_dur = 0) * total_dur DESC, " : "";
    char *select = memory_format(
        "SELECT name, %s, " COST_COLUMNS "%s FROM %s ORDER BY %s DESC, %s1, 2 LIMIT %" PRId64,
        source->detail, request->percentiles ? ", " PERCENTILE_COLUMNS : "", source->view,
        measures[request->sort].column, ties, request->limit ? request->limit : -1);
    char *count = memory_format("SELECT count(*) FROM %s", source->view);
    ranking_rows rows = {0};
    *ranking = (struct ranking){0};
    const bool loaded = rows_each(db, select, take_row, &rows, error) &&
                        rows_each(db, count, row_take_number, &ranking->unlimited_count, error) &&
                        ranking_load_whole(db, ranking, error);
    free(select);
    free(count);
    ranking->rows = rows.items;
    ranking->count = rows.count;
    if (!loaded)
        ranking_free(ranking);
    return loaded;
}

void ranking_cut(struct ranking *ranking, size_t limit)
{
    for (; ranking->count > limit; ranking->count--) {
        free(ranking->rows[ranking->count - 1].name);
        free(ranking->rows[ranking->count - 1].detail);
    }
}

void ranking_free(struct ranking *ranking)
{
    ranking_cut(ranking, 0);
    free(ranking->rows);
    *ranking = (struct ranking){0};
}

struct order {
    enum figure figure;
    bool ascending;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct order *order = context;
    const struct ranking_row *a = left;
    const struct ranking_row *b = right;
    int result = figure_order(a->cost.figures[order->figure], b->cost.figures[order->figure],
                              order->ascending);
    if (!result)
        result = strcmp(a->name, b->name);
    if (!result && a->detail && b->detail)
        result = strcmp(a->detail, b->detail);
    return result;
}

void ranking_sort(struct ranking *ranking, enum figure figure, bool ascending)
{
    struct order order = {figure, ascending};
    if (ranking->count > 0)
        qsort_r(ranking->rows, ranking->count, sizeof *ranking->rows, compare_rows, &order);
}
