#include "analyzer/query/spans/build.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <stdlib.h>

/* Each gives the fields of struct build_row. */
static const char *const rankings[BUILD_SECTIONS] = {
    [BUILD_FRONTEND] =
        "file, NULL, NULL, NULL, frontend_dur, NULL FROM build_file WHERE frontend_dur",
    [BUILD_BACKEND] = "file, NULL, NULL, NULL, backend_dur, NULL FROM build_file WHERE backend_dur",
    [BUILD_HEADER] =
        "header, NULL, NULL, count, total_dur, NULL FROM build_header WHERE direct_count",
    [BUILD_TEMPLATE] = "template, NULL, NULL, count, total_dur, NULL FROM build_template",
    [BUILD_TEMPLATE_SET] = "template, NULL, NULL, count, total_dur, NULL FROM build_template_set",
    [BUILD_FUNCTION] = "function, NULL, file, NULL, total_dur, NULL FROM build_function",
    [BUILD_FUNCTION_SET] = "function, NULL, NULL, count, total_dur, NULL FROM build_function_set",
    [BUILD_PASS] = "pass, parent, worst_file, files, total_dur, worst_dur FROM build_pass",
    [BUILD_JOB] = "output, NULL, NULL, NULL, dur, NULL FROM build_job",
};

static const char totals[] =
    "SELECT column1, NULL, NULL, files, iif(column1 = 'frontend', frontend_dur, backend_dur), NULL"
    " FROM build_total CROSS JOIN (VALUES ('frontend'), ('backend')) ORDER BY 1 DESC";

struct loading {
    struct build_ranking *ranking;
    int64_t limit;
};

static void take_row(void *context, sqlite3_stmt *row)
{
    const struct loading *loading = context;
    if (loading->limit > 0 && (int64_t)loading->ranking->rows.count == loading->limit) {
        loading->ranking->has_more = true;
        return;
    }
    const struct build_row taken = {
        .name = row_text(row, 0),
        .via = row_optional_text(row, 1),
        .file = row_optional_text(row, 2),
        .count = row_number(row, 3),
        .total_dur = row_number(row, 4),
        .file_dur = row_number(row, 5),
    };
    ARRAY_PUSH(&loading->ranking->rows, taken);
}

static bool load_ranking(sqlite3 *db, const char *columns, struct loading loading,
                         struct error *error)
{
    const long long wanted = loading.limit > 0 ? figure_add(loading.limit, 1) : -1;
    char *sql = memory_format("SELECT %s ORDER BY 5 DESC, 1, 2, 3 LIMIT %lld", columns, wanted);
    const bool loaded = rows_each(db, sql, take_row, &loading, error);
    free(sql);
    return loaded;
}

/* From `build_include`, since `build_header_chain` would trace every header's chains. */
static bool load_chains(sqlite3 *db, struct build *build, struct error *error)
{
    const struct build_ranking *headers = &build->sections[BUILD_HEADER];
    if (headers->rows.count == 0)
        return true;
    sqlite3_str *text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, "WITH shown(header, place) AS MATERIALIZED (VALUES");
    for (size_t i = 0; i < headers->rows.count; i++)
        sqlite3_str_appendf(text, "%s(%Q, %lld)", i ? "," : "", headers->rows.items[i].name,
                            (long long)i);
    sqlite3_str_appendall(
        text, "), chain AS MATERIALIZED (SELECT header, via, sum(count) AS count,"
              " CAST(total(dur) AS INT) AS dur FROM build_include"
              " WHERE +header IN (SELECT header FROM shown) GROUP BY header, via)"
              " SELECT header, via, NULL, count, dur, NULL FROM chain JOIN shown USING (header)"
              " ORDER BY place, count DESC, dur DESC, via");
    char *sql = sqlite3_str_finish(text);
    if (!sql)
        return error_set(error, "there are too many headers to list; lower --limit");
    struct loading loading = {&build->sections[BUILD_CHAIN], 0};
    const bool loaded = rows_each(db, sql, take_row, &loading, error);
    sqlite3_free(sql);
    return loaded;
}

bool build_load(sqlite3 *db, int64_t limit, struct build *build, struct error *error)
{
    *build = (struct build){0};
    struct loading loading = {&build->sections[BUILD_TOTAL], 0};
    if (!rows_each(db, totals, take_row, &loading, error))
        return false;
    for (int section = 0; section < BUILD_SECTIONS; section++) {
        loading = (struct loading){&build->sections[section], limit};
        if (rankings[section] && !load_ranking(db, rankings[section], loading, error))
            return false;
    }
    return load_chains(db, build, error);
}

void build_free(struct build *build)
{
    for (int section = 0; section < BUILD_SECTIONS; section++) {
        struct build_ranking *ranking = &build->sections[section];
        for (size_t i = 0; i < ranking->rows.count; i++) {
            free(ranking->rows.items[i].name);
            free(ranking->rows.items[i].via);
            free(ranking->rows.items[i].file);
        }
        ARRAY_FREE(&ranking->rows);
    }
}
