#include "analyzer/sql/functions.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/db/layers.h"
#include "analyzer/sql/percentile.h"
#include "analyzer/sql/relatives.h"
#include "analyzer/symbols/demangle/demangle.h"

#include <math.h>

const struct sql_function sql_functions[] = {
    {"percentile", "x, p", "The p-th percentile, for p from 0 to 100; it interpolates.", false},
    {"median", "x", "The 50th percentile.", false},
    {"readable_duration", "ns", "A duration for people, such as `12.3 ms`.", false},
    {"readable_size", "bytes", "A size for people, such as `1.50 KiB`.", false},
    {"readable_date", "wall_time", "Nanoseconds since 1970 as a date and a time in UTC.", false},
    {"demangle", "symbol", "The source name of a C++, Rust or OCaml symbol; else the text.", false},
    {"call_path", "path_id", "A path of `call_tree` as text, such as `main > parse`.", false},
    {"stack_path", "stack_id",
     "A `stack` without the standard libraries, such as `main > parse (parse.c:12)`.", false},
    {"extract_arg", "arg_set_id, key", "The value of one of a slice's `args`.", false},
    {"level_at", "track_id, ts", "The value of a `counter_track` at a time; NULL before its first.",
     false},
    {"ancestor_span", "id", "A table of the spans around a span, outermost first.", true},
    {"descendant_span", "id", "A table of the spans inside a span, each before its children.",
     true},
    {"ancestor_slice", "id", "As `ancestor_span`, with the columns of `slice`.", true},
    {"descendant_slice", "id", "As `descendant_span`, with the columns and the marks of `slice`.",
     true},
    {0},
};

/* Prepared at their first use, and kept until the connection closes. */
struct look_ups {
    sqlite3_stmt *path;
    sqlite3_stmt *stack;
    sqlite3_stmt *arg;
    sqlite3_stmt *level;
};

static void give_readable(sqlite3_context *call, sqlite3_value *value,
                          struct readable (*spell)(int64_t))
{
    const int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL)
        return;
    const double real = sqlite3_value_double(value);
    if (type != SQLITE_INTEGER && (type != SQLITE_FLOAT || fabs(real) >= 0x1p63)) {
        sqlite3_result_error(call, "the readable_ functions take a number that fits in 64 bits",
                             -1);
        return;
    }
    const int64_t number = type == SQLITE_FLOAT ? llround(real) : sqlite3_value_int64(value);
    sqlite3_result_text(call, spell(number).text, -1, SQLITE_TRANSIENT);
}

static void give_duration(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    give_readable(call, arguments[0], readable_duration);
}

static void give_size(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    give_readable(call, arguments[0], readable_size);
}

static void give_date(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    give_readable(call, arguments[0], readable_date);
}

static void give_demangled(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const bool is_text = sqlite3_value_type(arguments[0]) == SQLITE_TEXT;
    const char *symbol = is_text ? (const char *)sqlite3_value_text(arguments[0]) : NULL;
    char *name = symbol ? demangle(symbol) : NULL;
    if (name)
        sqlite3_result_text(call, name, -1, free);
    else
        sqlite3_result_value(call, arguments[0]);
}

/* A view, or a table as it is without the selection: a level may have been set before a window. */
static char *source_called(sqlite3 *db, const char *name)
{
    if (schema_view_find(name) != NULL)
        return schema_view_subquery(name);
    struct sequence sql = {.db = db};
    char *table = layer_below(&sql, LAYER_SELECTION, name);
    sequence_free(&sql);
    return table;
}

/* The result is the first value that `format` selects with the call's arguments, or NULL. `source`
 * is the name of what stands for its `%z`. */
static void give_selected(sqlite3_context *call, sqlite3_stmt **kept, const char *source,
                          const char *format, int count, sqlite3_value **arguments)
{
    sqlite3 *db = sqlite3_context_db_handle(call);
    int result = SQLITE_OK;
    if (*kept == NULL) {
        char *sql = sqlite3_mprintf(format, source_called(db, source));
        result = sql ? sqlite3_prepare_v2(db, sql, -1, kept, NULL) : SQLITE_NOMEM;
        sqlite3_free(sql);
    }
    for (int i = 0; result == SQLITE_OK && i < count; i++)
        result = sqlite3_bind_value(*kept, i + 1, arguments[i]);
    if (result == SQLITE_OK)
        result = sqlite3_step(*kept);
    if (result == SQLITE_ROW) {
        sqlite3_result_value(call, sqlite3_column_value(*kept, 0));
    } else if (result != SQLITE_DONE) {
        sqlite3_result_error(call, sqlite3_errmsg(db), -1);
        sqlite3_result_error_code(call, result);
    }
    sqlite3_reset(*kept);
}

static void give_path(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct look_ups *look_ups = sqlite3_user_data(call);
    give_selected(call, &look_ups->path, "call_tree",
                  "WITH RECURSIVE up(id, name, next_id) AS ("
                  " SELECT NULL, NULL, ? UNION ALL"
                  " SELECT c.id, c.name, c.parent_id FROM up"
                  " JOIN %z c ON c.id = next_id AND (up.id IS NULL OR c.id < up.id))"
                  "SELECT group_concat(name, ' > ') FROM (SELECT name FROM up ORDER BY id)",
                  count, arguments);
}

static void give_stack(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct look_ups *look_ups = sqlite3_user_data(call);
    give_selected(call, &look_ups->stack, "frame",
                  "WITH RECURSIVE up(id, caller_id, frame_id) AS ("
                  " SELECT * FROM _stack WHERE id = ? UNION ALL"
                  " SELECT c.* FROM up JOIN _stack c ON c.id = up.caller_id AND c.id < up.id),"
                  "own AS (SELECT function, file, line, row_number() OVER (ORDER BY up.id DESC,"
                  " position) AS place FROM up CROSS JOIN %z f ON f.id = frame_id"
                  " WHERE NOT is_standard AND function <> '_start')"
                  "SELECT group_concat(function || iif(place = 1 AND line IS NOT NULL, ' (' ||"
                  " substr(file, length(rtrim(file, replace(file, '/', ''))) + 1) || ':' || line"
                  " || ')', ''), ' > ') FROM (SELECT * FROM own ORDER BY place DESC)",
                  count, arguments);
}

static void give_arg(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct look_ups *look_ups = sqlite3_user_data(call);
    give_selected(call, &look_ups->arg, "args",
                  "SELECT coalesce(int_value, real_value, string_value) FROM %z"
                  " WHERE arg_set_id = ? AND key = ?",
                  count, arguments);
}

static void give_level(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct look_ups *look_ups = sqlite3_user_data(call);
    give_selected(
        call, &look_ups->level, "_level",
        "SELECT value FROM %z WHERE track_id = ? AND ts <= ? ORDER BY ts DESC, id DESC LIMIT 1",
        count, arguments);
}

/* A function's own destructor is too late: SQLite does not close while a statement remains. */
static int free_look_ups(unsigned event, void *context, void *db, void *unused)
{
    (void)event, (void)unused;
    struct look_ups *look_ups = context;
    sqlite3_trace_v2(db, 0, NULL, NULL);
    sqlite3_finalize(look_ups->path);
    sqlite3_finalize(look_ups->stack);
    sqlite3_finalize(look_ups->arg);
    sqlite3_finalize(look_ups->level);
    free(look_ups);
    return 0;
}

bool sql_functions_register(sqlite3 *db, struct error *error)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*give)(sqlite3_context *call, int count, sqlite3_value **arguments);
    } scalars[] = {
        {"readable_duration", 1, give_duration},
        {"readable_size", 1, give_size},
        {"readable_date", 1, give_date},
        {"demangle", 1, give_demangled},
        {"call_path", 1, give_path},
        {"stack_path", 1, give_stack},
        {"extract_arg", 2, give_arg},
        {"level_at", 2, give_level},
    };
    struct look_ups *look_ups = memory_zeroed(1, sizeof *look_ups);
    int result = sqlite3_trace_v2(db, SQLITE_TRACE_CLOSE, free_look_ups, look_ups);
    for (size_t i = 0; result == SQLITE_OK && i < COUNT_OF(scalars); i++)
        result = sqlite3_create_function(db, scalars[i].name, scalars[i].argument_count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, look_ups,
                                         scalars[i].give, NULL, NULL);
    if (result == SQLITE_OK)
        result = percentile_register(db);
    if (result == SQLITE_OK)
        result = relatives_register(db);
    if (result != SQLITE_OK)
        error_set(error, "cannot add the SQL functions: %s", sqlite3_errstr(result));
    return result == SQLITE_OK;
}
