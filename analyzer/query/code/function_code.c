#include "analyzer/query/code/function_code.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/code/call_sites.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"

#include <string.h>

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
                              "SELECT %Q, (SELECT file FROM %z"
                              " ORDER BY line IS %lld DESC, %s DESC, %s DESC)",
                              function, stacks_rows_of(weights->views[BY_LINE], function),
                              (long long)line, weights->usual_rows, lead->column);
    const char *view = weights->views[BY_FUNCTION];
    /* Without heaps a function has one row, so the lesser ones need not be grouped by their texts.
     */
    char *candidates =
        weights->has_heaps
            ? sqlite3_mprintf("1")
            : sqlite3_mprintf("ifnull(self_%s, 0) >= (SELECT ifnull(max(self_%s), 0) FROM %z)",
                              lead->weight, lead->weight,
                              stacks_rows_without(view, UNKNOWN_FUNCTION));
    return rows_formatted(
        db, take_function, code, error,
        "SELECT function, file, %s FROM %s WHERE %z GROUP BY 1, 2, 3"
        " ORDER BY 3 DESC, function = '(unknown)', total(%s_%s) DESC, 1, 2 LIMIT 1",
        weights->usual_rows, view, candidates, weights->has_heaps ? "own" : "self", lead->weight);
}

/* Among the instructions that belong to the function. */
struct call_search {
    struct function_code *code;
    struct intern_table calls;
    struct map calls_on_line; /* a set */
    bool is_on_line;          /* the best so far */
    int64_t cost;
};

static char *call_key(const char *module, const char *build_id, int64_t address)
{
    return memory_format("%jd %s %s", (intmax_t)address, build_id, module);
}

static void take_call(void *context, sqlite3_stmt *row)
{
    struct call_search *search = context;
    char *key = call_key(sequence_text(row, 0), sequence_text(row, 1), row_number(row, 2));
    const uint32_t call = intern(&search->calls, key, strlen(key));
    free(key);
    if (row_number(row, 3) == 1)
        map_add(&search->calls_on_line, call, 1);
}

static void take_site(void *context, const struct call_site *site)
{
    struct call_search *search = context;
    struct function_code *code = search->code;
    char *key = call_key(site->module, site->build_id, site->address);
    const uint32_t call = intern_find(&search->calls, key, strlen(key));
    free(key);
    const bool is_on_line = map_get(&search->calls_on_line, call) != 0;
    if (call == 0 ||
        (code->module != NULL &&
         (is_on_line != search->is_on_line ? !is_on_line : site->cost <= search->cost)))
        return;
    search->is_on_line = is_on_line;
    search->cost = site->cost;
    free(code->module);
    free(code->build_id);
    code->module = memory_format("%s", site->module);
    code->build_id = memory_format("%s", site->build_id);
    code->return_address = site->address;
}

/* The costliest of the line, or else of the function. */
static bool find_call(sqlite3 *db, int64_t line, struct function_code *code, struct error *error)
{
    struct call_search search = {.code = code};
    const bool loaded =
        rows_formatted(
            db, take_call, &search, error,
            "SELECT path, build_id, address, line IS %lld FROM _frame f"
            " JOIN _module m ON m.id = module AND module IN (SELECT module FROM _module_load)"
            " WHERE function IN (SELECT id FROM _code_text WHERE text = %Q)"
            " AND (SELECT text FROM _code_text WHERE id = f.file) IS %Q",
            (long long)line, code->function, code->file) &&
        (search.calls.texts.count == 0 ||
         call_sites_each(db, telling_measure(code->measure), code->function, take_site, &search,
                         error));
    intern_free(&search.calls);
    map_free(&search.calls_on_line);
    return loaded;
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
    char *wholes = stacks_rows_of(weights->views[BY_FUNCTION], code->function);
    char *its_rows =
        weights->has_heaps
            ? sqlite3_mprintf("file IS %Q AND (%s) = (SELECT max(%s) FROM %s WHERE file IS %Q)",
                              code->file, weights->usual_rows, weights->usual_rows, wholes,
                              code->file)
            : sqlite3_mprintf("file IS %Q", code->file);
    char *figures = figure_columns(weights);
    const bool loaded =
        rows_formatted(db, take_whole, code, error, "SELECT max(%s)%s FROM %s WHERE %s",
                       weights->has_heaps ? "estimated" : "0", figures, wholes, its_rows) &&
        rows_formatted(db, take_line, code, error,
                       "SELECT line%s FROM %z WHERE %s GROUP BY line ORDER BY line", figures,
                       stacks_rows_of(weights->views[BY_LINE], code->function), its_rows) &&
        find_call(db, line, code, error) &&
        rows_each(db, "SELECT max(start_wall_time) FROM process", row_take_number,
                  &code->recorded_at, error);
    sqlite3_free(figures);
    sqlite3_free(its_rows);
    sqlite3_free(wholes);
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
