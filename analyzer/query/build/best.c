#include "analyzer/query/build/best.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/cost.h"

#include <string.h>

enum {
    ROWS_BETWEEN_PRUNINGS = 256
};

struct build_row build_row_unknown(void)
{
    return (struct build_row){
        .count = QUERY_UNKNOWN,
        .total_dur = QUERY_UNKNOWN,
        .file_dur = QUERY_UNKNOWN,
        .start = QUERY_UNKNOWN,
        .self_dur = QUERY_UNKNOWN,
        .cpu_dur = QUERY_UNKNOWN,
        .runnable_dur = QUERY_UNKNOWN,
        .resident = QUERY_UNKNOWN,
        .alloc_bytes = QUERY_UNKNOWN,
    };
}

static int compare_figures(const void *left, const void *right)
{
    return figure_order(((const struct best_row *)left)->figure,
                        ((const struct best_row *)right)->figure, false);
}

static bool is_over_limit(const struct best_rows *best, size_t count)
{
    return best->limit > 0 && count > (uint64_t)best->limit;
}

/* Keeps one beyond the limit, which shows that there are more, and those that tie with it. */
static void prune(struct best_rows *best)
{
    if (is_over_limit(best, best->rows.count)) {
        qsort(best->rows.items, best->rows.count, sizeof *best->rows.items, compare_figures);
        best->least = best->rows.items[best->limit].figure;
        while (ARRAY_LAST(&best->rows)->figure < best->least)
            best->rows.count--;
    }
    best->kept = best->rows.count;
}

void best_offer(struct best_rows *best, int64_t figure, size_t index)
{
    if (figure < best->least)
        return;
    ARRAY_PUSH(&best->rows, (struct best_row){figure, index});
    if (best->rows.count > 2 * best->kept + ROWS_BETWEEN_PRUNINGS)
        prune(best);
}

struct made_row {
    int64_t figure;
    struct build_row row;
};

static int compare_made(const void *left, const void *right)
{
    const struct made_row *a = left;
    const struct made_row *b = right;
    if (a->figure != b->figure)
        return figure_order(a->figure, b->figure, false);
    const int names = strcmp(a->row.name, b->row.name);
    return names != 0 || a->row.file == NULL ? names : strcmp(a->row.file, b->row.file);
}

void best_finish(struct best_rows *best,
                 void (*make)(void *context, size_t index, struct build_row *row), void *context,
                 struct build_ranking *ranking)
{
    prune(best);
    const size_t count = best->rows.count;
    struct made_row *made = memory_resize(NULL, count + 1, sizeof *made);
    for (size_t at = 0; at < count; at++) {
        made[at] = (struct made_row){best->rows.items[at].figure, build_row_unknown()};
        make(context, best->rows.items[at].index, &made[at].row);
    }
    qsort(made, count, sizeof *made, compare_made);
    ranking->has_more = is_over_limit(best, count);
    for (size_t at = 0; at < count; at++) {
        if (!is_over_limit(best, at + 1)) {
            ARRAY_PUSH(&ranking->rows, made[at].row);
        } else {
            free(made[at].row.name);
            free(made[at].row.file);
        }
    }
    free(made);
    ARRAY_FREE(&best->rows);
}
