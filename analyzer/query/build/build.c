#include "analyzer/query/build/build.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/build/sources.h"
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

/* As build_ranking_load() takes them. The other lists are those of sources.c. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const rankings[BUILD_SECTIONS] = {
    [BUILD_COMMAND] = COMMANDS,
    [BUILD_CRITICAL] = "name, iif(inferred, 'times', 'graph'), NULL, NULL, dur, NULL, ts AS start "
                       "FROM build_critical_path",
    [BUILD_WEIGHTED] = "output, NULL, NULL, NULL, weighted_dur, NULL FROM build_job",
    [BUILD_ALONE] =
        "job, NULL, NULL, NULL, dur, NULL, ts AS start FROM build_stretch WHERE jobs = 1",
    [BUILD_LARGEST] = COMMANDS " WHERE peak_resident",
    [BUILD_PEAK] = "name, NULL, NULL, NULL, NULL, NULL, bytes AS resident FROM build_peak_command",
    [BUILD_PASS] = "pass, parent, worst_file, files, total_dur, worst_dur FROM build_pass",
    [BUILD_JOB] = "output, NULL, NULL, NULL, dur, NULL FROM build_job WHERE upid IS NULL",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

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

bool build_load_section(sqlite3 *db, enum build_section section, struct build_request request,
                        struct build *build, struct error *error)
{
    struct build_ranking *ranking = &build->sections[section];
    const long long wanted = request.limit > 0 ? figure_add(request.limit, 1) : -1;
    char *sql = memory_format("SELECT %s ORDER BY %s DESC, 1, 2, 3 LIMIT %lld", rankings[section],
                              build_lists[section].by_size ? "resident" : "5", wanted);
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
    if (!build_load_sources(db, request, build, error) ||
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
    return true;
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
