#include "analyzer/query/spans/build.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <stdlib.h>
#include <string.h>

const struct build_list build_lists[BUILD_SECTIONS] = {
    [BUILD_TOTAL] = {"total", NULL, NULL, NULL, .names_are_paths = false},
    [BUILD_COMMAND] = {"command", "Slowest commands", NULL, "command", .names_are_paths = true},
    [BUILD_CRITICAL] = {"critical", "Critical path", NULL, "job", .names_are_paths = true},
    [BUILD_WEIGHTED] = {"weighted", "Slowest jobs by weighted time", NULL, "job",
                        .names_are_paths = true},
    [BUILD_ALONE] = {"alone", "Longest stretches with one job", NULL, "job",
                     .names_are_paths = true},
    [BUILD_LARGEST] = {"largest", "Largest commands", NULL, "command", .names_are_paths = true,
                       .by_size = true},
    [BUILD_PEAK] = {"peak", "Commands at the peak of memory", NULL, "command",
                    .names_are_paths = true, .by_size = true},
    [BUILD_FRONTEND] = {"frontend", "Slowest files in the front end", NULL, "file",
                        .names_are_paths = true},
    [BUILD_BACKEND] = {"backend", "Slowest files in the back end", NULL, "file",
                       .names_are_paths = true},
    [BUILD_HEADER] = {"header", "Costliest headers", "times", "header", .names_are_paths = true},
    [BUILD_CHAIN] = {"chain", NULL, NULL, NULL, .names_are_paths = false},
    [BUILD_HEADER_MEMORY] = {"header_memory", "Headers that allocate most", "times", "header",
                             .names_are_paths = true, .by_allocation = true},
    [BUILD_TEMPLATE] = {"template", "Costliest templates", "times", "template",
                        .names_are_paths = false},
    [BUILD_TEMPLATE_SET] = {"template_set", "Costliest templates, whatever their arguments",
                            "times", "template", .names_are_paths = false},
    [BUILD_TEMPLATE_MEMORY] = {"template_memory", "Templates that allocate most", "times",
                               "template", .names_are_paths = false, .by_allocation = true},
    [BUILD_FUNCTION] = {"function", "Slowest functions to optimise", NULL, "function and file",
                        .names_are_paths = false},
    [BUILD_FUNCTION_SET] = {"function_set", "Slowest functions, whatever their template arguments",
                            "copies", "function", .names_are_paths = false},
    [BUILD_PASS] = {"pass", "Passes over all files", "files", "pass", .names_are_paths = false},
    [BUILD_JOB] = {"job", "Slowest jobs", NULL, "output", .names_are_paths = true},
};

#define COMMANDS                                                                              \
    "name, program, NULL, NULL, dur, NULL, cpu_dur, runnable_dur, peak_resident AS resident," \
    " alloc_bytes FROM build_command"

/* As build_ranking_load() takes them. */
static const char *const rankings[BUILD_SECTIONS] = {
    [BUILD_COMMAND] = COMMANDS,
    [BUILD_CRITICAL] = "name, iif(inferred, 'times', 'graph'), NULL, NULL, dur, NULL, ts AS start"
                       " FROM build_critical_path",
    [BUILD_WEIGHTED] = "output, NULL, NULL, NULL, weighted_dur, NULL FROM build_job",
    [BUILD_ALONE] =
        "job, NULL, NULL, NULL, dur, NULL, ts AS start FROM build_stretch WHERE jobs = 1",
    [BUILD_LARGEST] = COMMANDS " WHERE peak_resident",
    [BUILD_PEAK] = "name, NULL, NULL, NULL, NULL, NULL, bytes AS resident FROM build_peak_command",
    [BUILD_FRONTEND] =
        "file, NULL, NULL, NULL, frontend_dur, NULL FROM build_file WHERE frontend_dur",
    [BUILD_BACKEND] = "file, NULL, NULL, NULL, backend_dur, NULL FROM build_file WHERE backend_dur",
    [BUILD_HEADER] = "header, NULL, NULL, count, total_dur, NULL, alloc_bytes FROM build_header "
                     "WHERE direct_count",
    [BUILD_HEADER_MEMORY] =
        "header, NULL, NULL, count, total_dur, NULL, alloc_bytes FROM build_header"
        " WHERE direct_count AND alloc_bytes",
    [BUILD_TEMPLATE] =
        "template, NULL, NULL, count, total_dur, NULL, alloc_bytes FROM build_template",
    [BUILD_TEMPLATE_SET] =
        "template, NULL, NULL, count, total_dur, NULL, alloc_bytes FROM build_template_set",
    [BUILD_TEMPLATE_MEMORY] =
        "template, NULL, NULL, count, total_dur, NULL, alloc_bytes FROM build_template"
        " WHERE alloc_bytes",
    [BUILD_FUNCTION] = "function, NULL, file, NULL, total_dur, NULL FROM build_function",
    [BUILD_FUNCTION_SET] = "function, NULL, NULL, count, total_dur, NULL FROM build_function_set",
    [BUILD_PASS] = "pass, parent, worst_file, files, total_dur, worst_dur FROM build_pass",
    [BUILD_JOB] = "output, NULL, NULL, NULL, dur, NULL FROM build_job WHERE upid IS NULL",
};

static const char totals[] =
    "SELECT column1, NULL, NULL, files, iif(column1 = 'frontend', frontend_dur, backend_dur), NULL"
    " FROM build_total CROSS JOIN (VALUES ('frontend'), ('backend')) ORDER BY 1 DESC";

struct loading {
    struct build_ranking *ranking;
    int64_t limit;
};

static int64_t figure_named(sqlite3_stmt *row, const char *name)
{
    for (int column = 6; column < sqlite3_column_count(row); column++)
        if (strcmp(sqlite3_column_name(row, column), name) == 0)
            return row_number(row, column);
    return QUERY_UNKNOWN;
}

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
        .start = figure_named(row, "start"),
        .self_dur = figure_named(row, "self_dur"),
        .cpu_dur = figure_named(row, "cpu_dur"),
        .runnable_dur = figure_named(row, "runnable_dur"),
        .resident = figure_named(row, "resident"),
        .alloc_bytes = figure_named(row, "alloc_bytes"),
    };
    ARRAY_PUSH(&loading->ranking->rows, taken);
}

bool build_ranking_load(sqlite3 *db, const char *sql, int64_t limit, struct build_ranking *ranking,
                        struct error *error)
{
    return rows_each(db, sql, take_row, &(struct loading){ranking, limit}, error);
}

/* Spares a pass over the spans of a large build. */
static bool has_allocations(sqlite3 *db)
{
    int64_t found = 0;
    struct error error;
    return !rows_each(db, "SELECT 1 FROM _track WHERE has_allocations LIMIT 1", row_take_number,
                      &found, &error) ||
           found == 1;
}

bool build_load_section(sqlite3 *db, enum build_section section, struct build_request request,
                        struct build *build, struct error *error)
{
    struct build_ranking *ranking = &build->sections[section];
    const struct build_list *list = &build_lists[section];
    if (list->by_allocation && !has_allocations(db))
        return true;
    const bool is_of_headers = section == BUILD_HEADER || section == BUILD_HEADER_MEMORY;
    const long long wanted = request.limit > 0 ? figure_add(request.limit, 1) : -1;
    char *sql = memory_format("SELECT %s%s ORDER BY %s DESC, 1, 2, 3 LIMIT %lld", rankings[section],
                              is_of_headers && request.own_headers ? " AND NOT is_system" : "",
                              list->by_size         ? "resident"
                              : list->by_allocation ? "alloc_bytes"
                                                    : "5",
                              wanted);
    const bool loaded = build_ranking_load(db, sql, request.limit, ranking, error);
    free(sql);
    for (size_t i = 0; i < ranking->rows.count; i++)
        if (ranking->rows.items[i].start != QUERY_UNKNOWN)
            ranking->rows.items[i].start -= build->shape.start_ts;
    return loaded;
}

static int compare_starts(const void *left, const void *right)
{
    return figure_order(((const struct build_row *)left)->start,
                        ((const struct build_row *)right)->start, true);
}

static void take_counts(void *context, sqlite3_stmt *row)
{
    struct build *build = context;
    build->chain_count = row_number(row, 0);
    build->chain_dur = row_number(row, 1);
    build->is_chain_inferred = row_number(row, 2) == 1;
}

/* From `build_include`, since `build_header_chain` would trace every header's chains. */
static bool load_chains(sqlite3 *db, struct build *build, struct error *error)
{
    const struct build_ranking *headers = &build->sections[BUILD_HEADER];
    if (headers->rows.count == 0)
        return true;
    sqlite3_str *text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, "WITH shown(header, place) AS (SELECT * FROM (VALUES");
    for (size_t i = 0; i < headers->rows.count; i++)
        sqlite3_str_appendf(text, "%s(%Q, %lld)", i ? "," : "", headers->rows.items[i].name,
                            (long long)i);
    sqlite3_str_appendall(
        text, ") LIMIT -1 OFFSET 0), chain AS (SELECT header, via, sum(count) AS count,"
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

bool build_is_given(sqlite3 *db)
{
    int64_t found = 0;
    struct error error;
    return rows_each(db,
                     "SELECT 1 FROM _command UNION ALL SELECT 1 FROM _name WHERE text = 'Frontend'"
                     " UNION ALL SELECT 1 FROM input"
                     " WHERE format IN ('ninja', 'gcc', 'clang', 'rustc', 'ghc', 'ocaml') LIMIT 1",
                     row_take_number, &found, &error) &&
           found == 1;
}

bool build_load(sqlite3 *db, struct build_request request, struct build *build, struct error *error)
{
    *build = (struct build){0};
    if (!build_ranking_load(db, totals, 0, &build->sections[BUILD_TOTAL], error) ||
        !build_shape_load(db, &build->shape, error) ||
        !rows_each(
            db, "SELECT count(*), CAST(total(dur) AS INT), max(inferred) FROM build_critical_path",
            take_counts, build, error))
        return false;
    for (enum build_section section = 0; section < BUILD_SECTIONS; section++)
        if (rankings[section] && !build_load_section(db, section, request, build, error))
            return false;
    struct build_ranking *chain = &build->sections[BUILD_CRITICAL];
    if (chain->rows.count > 0)
        qsort(chain->rows.items, chain->rows.count, sizeof *chain->rows.items, compare_starts);
    return load_chains(db, build, error);
}

char *build_shape_sentence(const struct build *build)
{
    const struct build_shape *shape = &build->shape;
    if (shape->wall_dur == 0)
        return NULL;
    return memory_format("%s job%s in %s: %.1f at once on average, and one alone for %s (%s)",
                         readable_exact(shape->job_count).text, plural(shape->job_count),
                         readable_duration(shape->wall_dur).text,
                         (double)shape->work_dur / (double)shape->wall_dur,
                         readable_duration(shape->alone_dur).text,
                         readable_share(shape->alone_dur, shape->wall_dur).text);
}

char *build_total_sentence(const struct build *build)
{
    if (build->sections[BUILD_TOTAL].rows.count == 0)
        return NULL;
    const struct build_row *ends = build->sections[BUILD_TOTAL].rows.items;
    return memory_format("%s file%s compiled in %s", readable_exact(ends[0].count).text,
                         plural(ends[0].count),
                         readable_duration(figure_add(ends[0].total_dur, ends[1].total_dur)).text);
}

const char *build_chain_origin(const struct build *build)
{
    return build->is_chain_inferred ? "inferred from the times" : "by ninja's graph";
}

void build_ranking_free(struct build_ranking *ranking)
{
    for (size_t i = 0; i < ranking->rows.count; i++) {
        free(ranking->rows.items[i].name);
        free(ranking->rows.items[i].via);
        free(ranking->rows.items[i].file);
    }
    ARRAY_FREE(&ranking->rows);
}

void build_free(struct build *build)
{
    for (int section = 0; section < BUILD_SECTIONS; section++)
        build_ranking_free(&build->sections[section]);
    build_shape_free(&build->shape);
}
