#include "analyzer/query/code/function_code.h"

#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"

static void take_function(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    code->function = row_text(row, 0);
    code->file = row_optional_text(row, 1);
}

static char *figure_columns(const struct weights *weights)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (const struct measure *each = NULL; (each = weights_next(weights, each, true));) {
        char *value =
            each->self_of && weights->has_heaps
                ? sqlite3_mprintf("max(own_%s, %s)", each->weight, each->column)
                : sqlite3_mprintf("%s%s",
                                  each->self_of || measure_includes_callees(each) ? "" : "total_",
                                  each->column);
        sqlite3_str_appendf(sql, ", " KNOWN_SUM("%s"), value, value);
        sqlite3_free(value);
    }
    return sqlite3_str_finish(sql);
}

/* They follow the first column. */
static void read_figures(sqlite3_stmt *row, const struct weights *weights, int64_t *figures)
{
    int column = 1;
    for (const struct measure *each = NULL; (each = weights_next(weights, each, true));)
        figures[measure_figure(each)] = row_number(row, column++);
}

static void take_whole(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    code->estimated = row_number(row, 0) > 0;
    read_figures(row, code->measure->weights, code->whole);
}

static void take_line(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    struct costly_line line = {.line = row_number(row, 0)};
    read_figures(row, code->measure->weights, line.figures);
    ARRAY_PUSH(&code->lines, line);
}

static void take_call(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    code->module = row_optional_text(row, 0);
    code->build_id = row_text(row, 1);
    code->return_address = row_number(row, 2);
}

/* What picks among functions and calls: for allocations their bytes, even if they are counted. */
static const struct measure *telling_measure(const struct measure *measure)
{
    return measure_is_rolled_up(measure) ? weights_lead(measure->weights) : measure;
}

static bool find_function(sqlite3 *db, const char *function, int64_t line,
                          struct function_code *code, struct error *error)
{
    const struct weights *weights = code->measure->weights;
    const struct measure *lead = telling_measure(code->measure);
    if (function != NULL)
        return rows_formatted(db, take_function, code, error,
                              "SELECT %Q, (SELECT file FROM %s WHERE function = %Q"
                              " ORDER BY line IS %lld DESC, %s DESC, %s DESC)",
                              function, weights->views[BY_LINE], function, (long long)line,
                              weights->usual_rows, lead->column);
    return rows_formatted(
        db, take_function, code, error,
        "SELECT function, file, %s FROM %s GROUP BY 1, 2, 3"
        " ORDER BY 3 DESC, function = '(unknown)', total(%s_%s) DESC, 1, 2 LIMIT 1",
        weights->usual_rows, weights->views[BY_FUNCTION], weights->has_heaps ? "own" : "self",
        lead->weight);
}

bool function_code_load(sqlite3 *db, const struct measure *measure, const char *function,
                        int64_t line, struct function_code *code, struct error *error)
{
    *code = (struct function_code){.measure = measure, .recorded_at = QUERY_UNKNOWN};
    if (!find_function(db, function, line, code, error))
        return false;
    if (code->function == NULL)
        return true;
    const struct weights *weights = measure->weights;
    const struct measure *lead = telling_measure(code->measure);
    char *it = sqlite3_mprintf("function = %Q AND file IS %Q", code->function, code->file);
    char *its_rows =
        sqlite3_mprintf("%s AND (%s) = (SELECT max(%s) FROM %s WHERE %s)", it, weights->usual_rows,
                        weights->usual_rows, weights->views[BY_FUNCTION], it);
    char *figures = figure_columns(weights);
    char *call_sites = stacks_call_sites(lead);
    const bool loaded =
        rows_formatted(db, take_whole, code, error, "SELECT max(%s)%s FROM %s WHERE %s",
                       weights->has_heaps ? "estimated" : "0", figures, weights->views[BY_FUNCTION],
                       its_rows) &&
        rows_formatted(db, take_line, code, error,
                       "SELECT line%s FROM %s WHERE %s GROUP BY line ORDER BY line", figures,
                       weights->views[BY_LINE], its_rows) &&
        rows_formatted(db, take_call, code, error,
                       "WITH calls AS MATERIALIZED (SELECT DISTINCT path AS module, build_id,"
                       " address, line FROM frame JOIN module ON module.id = module_id"
                       " WHERE %s) SELECT module, c.build_id, address FROM %s s"
                       " CROSS JOIN calls c USING (module, address)"
                       " WHERE s.build_id IS c.build_id"
                       " ORDER BY line IS %lld DESC, %s DESC LIMIT 1",
                       it, call_sites, (long long)line, lead->weight) &&
        rows_each(db, "SELECT max(start_wall_time) FROM process", row_take_number,
                  &code->recorded_at, error);
    sqlite3_free(call_sites);
    sqlite3_free(figures);
    sqlite3_free(its_rows);
    sqlite3_free(it);
    return loaded;
}

void function_code_free(struct function_code *code)
{
    free(code->function);
    free(code->file);
    free(code->module);
    free(code->build_id);
    ARRAY_FREE(&code->lines);
}
