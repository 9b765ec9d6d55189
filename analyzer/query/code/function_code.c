#include "analyzer/query/code/function_code.h"

#include "analyzer/query/rows.h"

/* clang-format off */
#define FIGURES \
    KNOWN_SUM("alloc_bytes") "," KNOWN_SUM("alloc_count") "," \
    KNOWN_SUM("max(own_alloc_bytes, self_alloc_bytes)") "," \
    KNOWN_SUM("total_peak_bytes") "," KNOWN_SUM("total_leaked_bytes")
/* clang-format on */

static void take_function(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    code->function = row_text(row, 0);
    code->file = row_optional_text(row, 1);
}

static void take_whole(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    for (int figure = 0; figure < LINE_FIGURES; figure++)
        code->whole[figure] = row_number(row, figure);
    code->estimated = row_number(row, LINE_FIGURES) > 0;
}

static void take_line(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    struct allocating_line line = {.line = row_number(row, LINE_FIGURES)};
    for (int figure = 0; figure < LINE_FIGURES; figure++)
        line.figures[figure] = row_number(row, figure);
    ARRAY_PUSH(&code->lines, line);
}

static void take_call(void *context, sqlite3_stmt *row)
{
    struct function_code *code = context;
    code->module = row_optional_text(row, 0);
    code->build_id = row_text(row, 1);
    code->return_address = row_number(row, 2);
}

/* Frees the statement's text. */
static bool run(sqlite3 *db, char *sql, void (*take)(void *context, sqlite3_stmt *row),
                struct function_code *code, struct error *error)
{
    const bool loaded = rows_each(db, sql, take, code, error);
    sqlite3_free(sql);
    return loaded;
}

static char *finding_query(const char *function, int64_t line)
{
    if (function == NULL)
        return sqlite3_mprintf(
            "SELECT function, file FROM function_alloc GROUP BY 1, 2, " NOT_MAPPED
            " ORDER BY " NOT_MAPPED " DESC, function = '(unknown)',"
            " total(own_alloc_bytes) DESC, 1, 2"
            " LIMIT 1");
    return sqlite3_mprintf("SELECT %Q, (SELECT file FROM line_alloc WHERE function = %Q"
                           " ORDER BY line IS %lld DESC, " NOT_MAPPED " DESC, alloc_bytes DESC)",
                           function, function, (long long)line);
}

bool function_code_load(sqlite3 *db, const char *function, int64_t line, struct function_code *code,
                        struct error *error)
{
    *code = (struct function_code){.recorded_at = QUERY_UNKNOWN};
    if (!run(db, finding_query(function, line), take_function, code, error))
        return false;
    if (code->function == NULL)
        return true;
    char *it = sqlite3_mprintf("function = %Q AND file IS %Q", code->function, code->file);
    char *its_heaps = sqlite3_mprintf("%s AND (" NOT_MAPPED ") = (SELECT max(" NOT_MAPPED
                                      ") FROM function_alloc WHERE %s)",
                                      it, it);
    const bool loaded =
        run(db,
            sqlite3_mprintf("SELECT " FIGURES ", max(estimated) FROM function_alloc WHERE %s",
                            its_heaps),
            take_whole, code, error) &&
        run(db,
            sqlite3_mprintf("SELECT " FIGURES ", line FROM line_alloc WHERE %s"
                            " GROUP BY line ORDER BY line",
                            its_heaps),
            take_line, code, error) &&
        run(db,
            sqlite3_mprintf("WITH calls AS MATERIALIZED (SELECT DISTINCT path AS module, build_id,"
                            " address, line FROM frame JOIN module ON module.id = module_id"
                            " WHERE %s) SELECT module, c.build_id, address FROM call_site_alloc s"
                            " CROSS JOIN calls c USING (module, address)"
                            " WHERE s.build_id IS c.build_id"
                            " ORDER BY line IS %lld DESC, alloc_bytes DESC LIMIT 1",
                            it, (long long)line),
            take_call, code, error) &&
        rows_each(db, "SELECT max(start_wall_time) FROM process", row_take_number,
                  &code->recorded_at, error);
    sqlite3_free(its_heaps);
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
