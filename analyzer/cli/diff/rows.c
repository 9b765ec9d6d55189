/* The comparison for programs: CSV and JSON. */
#include "analyzer/cli/diff/output.h"

#include <math.h>

static void put_spread(struct table *table, const struct spread *spread, size_t runs, int64_t whole)
{
    table_integer(table, spread->min);
    table_integer(table, spread->max);
    table_figure(table, runs > 1 ? spread->iqr : QUERY_UNKNOWN);
    table_integer(table, (int64_t)runs);
    table_integer(table, whole);
}

static void put_key(struct table *table, const struct finding *finding, const struct diff_row *row)
{
    table_text(table, row->name);
    if (finding->by == BY_PATH) {
        char *path = finding_label(finding, row, SIZE_MAX);
        table_text(table, path);
        free(path);
        table_integer(table, row - finding->diff.rows);
        table_figure(table, row->parent ? row->parent : QUERY_UNKNOWN);
    } else if (key_is_code(finding->by)) {
        table_text(table, row->detail || !finding->diff.has_heaps ? row->detail : "malloc");
    } else if (finding->by == BY_DETAIL) {
        table_text(table, row->detail);
    }
}

static const char *status_of(const struct diff_row *row)
{
    if (row->presence != DIFF_IN_BOTH)
        return row->presence == DIFF_NEW ? "new" : "gone";
    if (row->change == 0)
        return "same";
    if (diff_is_noise(row))
        return "noise";
    return row->change > 0 ? "grew" : "shrank";
}

static void put_percent(struct table *table, const struct diff_row *row, int64_t change)
{
    table_real(table, row->old.median != 0 && change != QUERY_UNKNOWN
                          ? round(1e4 * (double)change / fabs((double)row->old.median)) / 100
                          : (double)NAN);
}

static void put_interval(struct table *table, const struct finding *finding,
                         const struct diff_row *row)
{
    const struct diff *diff = &finding->diff;
    const bool known = diff_has_interval(diff, row);
    const int64_t changes[] = {row->change, known ? row->low : QUERY_UNKNOWN,
                               known ? row->high : QUERY_UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        table_figure(table, changes[i]);
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        put_percent(table, row, changes[i]);
    table_real(table, known ? round(1e4 * (1 - diff->risk)) / 100 : (double)NAN);
    table_integer(table, (int64_t)diff->pairs);
    table_figure(table, finding_verdict(finding, row) == VERDICT_INCONCLUSIVE
                            ? gate_more_runs(finding->gate, diff, row)
                            : QUERY_UNKNOWN);
}

static void put_row(struct table *table, const struct finding *finding, const struct diff_row *row)
{
    static const char *const verdicts[] = {[VERDICT_PASS] = "pass",
                                           [VERDICT_SMALL] = "small",
                                           [VERDICT_INCONCLUSIVE] = "inconclusive",
                                           [VERDICT_FAIL] = "fail"};
    const struct diff *diff = &finding->diff;
    put_key(table, finding, row);
    table_text(table, finding->measure);
    table_integer(table, row->old.median);
    table_integer(table, row->new.median);
    table_integer(table, diff_median_change(row));
    put_percent(table, row, diff_median_change(row));
    table_text(table, status_of(row));
    table_text(table, finding->gate ? verdicts[finding_verdict(finding, row)] : NULL);
    table_figure(table, diff->old_runs + diff->new_runs > 2 || row->noise > 0 ? row->noise
                                                                              : QUERY_UNKNOWN);
    put_spread(table, &row->old, diff->old_runs, diff->rows[0].old.median);
    put_spread(table, &row->new, diff->new_runs, diff->rows[0].new.median);
    put_interval(table, finding, row);
}

static struct table *begin(enum row_key by, enum table_format format)
{
    static const char *const keys[][5] = {
        [BY_NAME] = {"name"},
        [BY_DETAIL] = {"name", "detail"},
        [BY_PATH] = {"name", "path", "id", "parent_id"},
        [BY_FUNCTION] = {"function", "heap"},
        [BY_LINE] = {"line", "heap"},
        [BY_STACK] = {"stack", "heap"},
        [BY_FILE] = {"file"},
    };
    static const char *const figures[] = {
        "measure",    "old",     "new",      "change",           "percent",     "status",
        "gate",       "noise",   "old_min",  "old_max",          "old_iqr",     "old_runs",
        "old_whole",  "new_min", "new_max",  "new_iqr",          "new_runs",    "new_whole",
        "estimate",   "low",     "high",     "estimate_percent", "low_percent", "high_percent",
        "confidence", "pairs",   "more_runs"};
    const char *columns[COUNT_OF(keys[0]) + COUNT_OF(figures)];
    size_t count = 0;
    for (; keys[by][count]; count++)
        columns[count] = keys[by][count];
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        columns[count++] = figures[i];
    return table_begin(stdout, format, columns, count);
}

void findings_print_rows(const struct finding *findings, size_t count, enum table_format format)
{
    struct table *table = begin(findings->by, format);
    for (const struct finding *finding = findings; finding < findings + count; finding++) {
        size_t printed = 0;
        for (size_t i = 0; i + 1 < finding->diff.count; i++) {
            const struct diff_row *row = &finding->diff.rows[finding->diff.order[i]];
            /* Every parent_id names a row. */
            if ((row->measured || row->first_child) &&
                (printed++ < finding->limit || finding->limit == 0 ||
                 finding_verdict(finding, row) >= VERDICT_INCONCLUSIVE))
                put_row(table, finding, row);
        }
    }
    table_end(table);
}
