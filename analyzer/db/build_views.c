/* A whole build: clang's files, headers, templates and functions, other compilers' passes, and
 * ninja's jobs. Spans are grouped by the ids of their details before any text is touched, and
 * ancestors are reached by primary key, since a join on `parent_id` may scan for each row. */
#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"

#include <stddef.h>

/* clang-format off */
#define NAMED(names) "name IN (SELECT id FROM _name WHERE text IN (" names "))"
#define IS_FRONTEND NAMED("'Frontend'")
#define IS_BACKEND NAMED("'Backend'")
#define IS_SOURCE NAMED("'Source'")
#define IS_TEMPLATE NAMED("'InstantiateClass', 'InstantiateFunction'")
#define TOTAL(expression) "CAST(total(" expression ") AS INT)"
#define INPUT_PATH OF_TRACK("(SELECT path FROM _input WHERE id = input_id)")
#define FORWARD(path) "replace(" path ", '\\', '/')"
#define DIRECTORY(path) "rtrim(" path ", replace(" path ", '/', ''))"
#define BASE_NAME(path) "substr(" path ", length(" DIRECTORY(path) ") + 1)"

/* `text` with forward slashes and without "." and "x/..", a component at a step. */
#define PLAIN_PATH \
    "(WITH RECURSIVE step(done, part, rest) AS (SELECT '', '', " FORWARD("text") " || '/'" \
    " UNION ALL SELECT CASE WHEN part = './' THEN done" \
    " WHEN part = '../' AND done NOT IN ('', '/') AND '/' || done NOT GLOB '*/../'" \
    " THEN " DIRECTORY("rtrim(done, '/')") " ELSE done || part END," \
    " substr(rest, 1, instr(rest, '/')), substr(rest, instr(rest, '/') + 1)" \
    " FROM step WHERE rest != '') SELECT done || rtrim(part, '/') FROM step WHERE rest = '')"

/* `text` with "<$>" for each outermost argument list, a '>' at a step. Each step copies the rest,
 * hence the cut. An operator's own brackets cannot be told from a list's, so it stays whole. */
#define PIECE "substr(rest, 1, instr(rest, '>'))"
#define WITHOUT_ARGUMENTS \
    "CASE WHEN instr(text, 'operator') OR NOT instr(text, '<') THEN text ELSE" \
    " (WITH RECURSIVE step(done, depth, rest) AS (SELECT '', 0, substr(text, 1, 16384)" \
    " UNION ALL SELECT CASE WHEN depth THEN done WHEN instr(" PIECE ", '<')" \
    " THEN done || substr(rest, 1, instr(rest, '<')) || '$>' ELSE done || " PIECE " END," \
    " max(depth + instr(rest, '>') - length(replace(" PIECE ", '<', '')) - 1, 0)," \
    " substr(rest, instr(rest, '>') + 1) FROM step WHERE instr(rest, '>'))" \
    " SELECT done || CASE WHEN depth THEN '' ELSE rest END FROM step" \
    " WHERE NOT instr(rest, '>')) END"

/* Without the +, SQLite expects a few rows, and joins them by a scan in place of an index. */
#define DETAILS_WHERE(condition) \
    " FROM _detail WHERE +id IN (SELECT detail FROM _span WHERE " condition ")"

#define FILE_ROWS \
    "(SELECT input_id, " TOTAL("frontend") " AS frontend_dur, " TOTAL("backend") " AS backend_dur" \
    " FROM (SELECT track," \
    " CASE WHEN " IS_FRONTEND " THEN dur END AS frontend," \
    " CASE WHEN " IS_BACKEND " THEN dur END AS backend" \
    " FROM _span WHERE " NAMED("'Frontend', 'Backend'") ")" \
    " CROSS JOIN _track ON _track.id = track GROUP BY input_id)"

/* A header's extension starts with h or i, or it has none. */
#define IS_HEADER(path) \
    "(SELECT NOT instr(base, '.') OR substr(base, length(rtrim(base, replace(base, '.', ''))) + 1)" \
    " GLOB '[hiHI]*' FROM (SELECT " BASE_NAME(FORWARD(path)) " AS base))"
#define HEADER_NAMES \
    "source AS MATERIALIZED (SELECT id AS detail, " PLAIN_PATH " AS path, " IS_HEADER("text") \
    " AS is_header" DETAILS_WHERE(IS_SOURCE) ")"
#define IS_DIRECT \
    "NOT coalesce((SELECT detail FROM _span p WHERE p.id = s.parent_id AND p.name = s.name)" \
    " IN (SELECT detail FROM source WHERE is_header), 0)"

#define INCLUDE_ROWS \
    "(WITH " HEADER_NAMES " SELECT s.id, s.parent_id, s.track, s.dur, source.path AS header, " \
    IS_DIRECT " AS direct FROM _span s CROSS JOIN source USING (detail)" \
    " WHERE s." IS_SOURCE " AND is_header)"

/* The LIMIT has parents looked up before the sort, while their pages are at hand. */
#define HEADER_ROWS \
    "(WITH " HEADER_NAMES " SELECT source.path AS header, sum(count) AS count," \
    " sum(direct) AS direct_count, " TOTAL("dur") " AS total_dur FROM" \
    " (SELECT detail, count(*) AS count, sum(direct) AS direct, " TOTAL("dur") " AS dur FROM" \
    " (SELECT detail, dur, " IS_DIRECT " AS direct FROM _span s WHERE " IS_SOURCE " LIMIT -1)" \
    " GROUP BY detail) CROSS JOIN source USING (detail) WHERE is_header GROUP BY header)"

#define VIA \
    "(WITH RECURSIVE up(id, chain, level) AS (SELECT r.parent_id, NULL, 0 UNION ALL" \
    " SELECT parent_id, " BASE_NAME(FORWARD("text")) " || coalesce(' > ' || chain, ''), level + 1" \
    " FROM up CROSS JOIN _span USING (id) CROSS JOIN _detail ON _detail.id = detail" \
    " WHERE " IS_SOURCE " AND level < 200) SELECT chain FROM up ORDER BY level DESC LIMIT 1)"

#define TEMPLATE_ROWS \
    "(SELECT text, sum(count) AS count, " TOTAL("dur") " AS total_dur FROM" \
    " (SELECT detail, count(*) AS count, " TOTAL("dur") " AS dur FROM _span WHERE " IS_TEMPLATE \
    " GROUP BY detail) CROSS JOIN _detail ON id = detail GROUP BY text)"

/* Spans are numbered in the order of their begins, so one lies inside another of its set if an
 * earlier one ends after it begins. */
#define TEMPLATE_SET_ROWS \
    "(WITH member AS MATERIALIZED (SELECT id AS detail, " WITHOUT_ARGUMENTS " AS family" \
    DETAILS_WHERE(IS_TEMPLATE) ")," \
    " numbered AS MATERIALIZED (SELECT detail, min(detail) OVER (PARTITION BY family) AS first" \
    " FROM member)," \
    " sums AS MATERIALIZED (SELECT first, count(*) AS count, " TOTAL("dur") " AS total_dur FROM" \
    " (SELECT first, ts, dur, max(ts + dur) OVER (PARTITION BY first, track ORDER BY id" \
    " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_end" \
    " FROM _span CROSS JOIN numbered USING (detail) WHERE " IS_TEMPLATE ")" \
    " WHERE earlier_end IS NULL OR earlier_end <= ts GROUP BY first)" \
    " SELECT family, count, total_dur FROM sums CROSS JOIN member ON detail = first)"

#define MODULE \
    "(WITH RECURSIVE up(id, module) AS (SELECT r.parent_id, NULL UNION ALL" \
    " SELECT parent_id, CASE WHEN " NAMED("'OptModule'") " THEN detail END" \
    " FROM up CROSS JOIN _span USING (id) WHERE module IS NULL LIMIT 16)" \
    " SELECT " FORWARD("text") " FROM up CROSS JOIN _detail ON _detail.id = module)"

#define FUNCTION_ROWS \
    "(WITH run AS MATERIALIZED (SELECT parent_id, track, detail, dur FROM _span" \
    " WHERE " NAMED("'OptFunction'") ")," \
    " place AS MATERIALIZED (SELECT parent_id, track," \
    " coalesce(" MODULE ", " INPUT_PATH ") AS file" \
    " FROM (SELECT DISTINCT parent_id, track FROM run) r)" \
    " SELECT text, file, " TOTAL("dur") " AS total_dur FROM run CROSS JOIN place" \
    " ON place.track = run.track AND place.parent_id IS run.parent_id" \
    " CROSS JOIN _detail ON _detail.id = detail GROUP BY text, file)"

#define FUNCTION_SET_ROWS \
    "(WITH member AS MATERIALIZED (SELECT *, " WITHOUT_ARGUMENTS " AS family FROM" \
    " (SELECT function AS text, count(*) AS count, " TOTAL("total_dur") " AS dur" \
    " FROM build_function GROUP BY function))" \
    " SELECT family, sum(count) AS count, " TOTAL("dur") " AS total_dur FROM member" \
    " WHERE instr(text, '<') GROUP BY family)"

#define TRACKS_OF(format) \
    "(SELECT t.id FROM _track t JOIN _input i ON i.id = t.input_id WHERE format = '" format "')"

/* OCaml names a root after its source file. */
#define IS_FILE(pass) \
    "(" pass ".pass_id IS NULL AND " pass ".track IN " TRACKS_OF("ocaml") \
    " AND (SELECT instr(text, '.') FROM _name WHERE id = " pass ".name))"
#define PASS_FILE \
    "coalesce((WITH RECURSIVE up(id, file) AS (SELECT r.id, NULL UNION ALL" \
    " SELECT w.pass_id, coalesce((SELECT text FROM _detail WHERE id = w.detail)," \
    " (SELECT text FROM _name WHERE id = w.name AND " IS_FILE("w") "))" \
    " FROM up CROSS JOIN _work w USING (id) WHERE file IS NULL LIMIT 200)" \
    " SELECT max(file) FROM up), run.label)"
/* A log of many compilations names none of them. */
#define RUNS \
    "(SELECT upid AS run_upid, path || CASE WHEN count(*) OVER (PARTITION BY input_id) > 1" \
    " THEN ' (run ' || row_number() OVER (PARTITION BY input_id ORDER BY upid) || ')' ELSE '' END" \
    " AS label FROM _process JOIN _input ON id = input_id) run"
#define PASS_FILE_ROWS \
    "(SELECT name, parent, file, count(*) AS count, " TOTAL("dur") " AS total_dur FROM" \
    " (SELECT name, dur, " PASS_FILE " AS file, (SELECT name FROM _work p" \
    " WHERE p.id = r.pass_id AND NOT " IS_FILE("p") ") AS parent FROM _work r" \
    " LEFT JOIN " RUNS " ON run_upid = r.upid WHERE NOT is_task AND dur IS NOT NULL AND NOT coalesce(recursion, 0)" \
    " AND track NOT IN " TRACKS_OF("ninja") " AND NOT " IS_FILE("r") ")" \
    " GROUP BY name, parent, file)"

#define JOB_ROWS "(SELECT * FROM _span WHERE track IN " TRACKS_OF("ninja") ")"
/* clang-format on */

static const struct view_column build_total[] = {
    {"files", NULL, "Rows of `build_file`."},
    {"frontend_dur", NULL, "Time in the front end, over all files."},
    {"backend_dur", NULL, "Time in the back end, over all files."},
    {0},
};

static const struct view_column build_file[] = {
    {"input_id", NULL, "The `input`."},
    {"file", "(SELECT path FROM _input WHERE id = r.input_id)", "The trace's path."},
    {"frontend_dur", NULL, "Time in `Frontend` spans: parsing and instantiating."},
    {"backend_dur", NULL, "Time in `Backend` spans: optimising and generating code."},
    {0},
};

static const struct view_column build_include[] = {
    {"id", NULL, "As in `span`."},
    {"header", NULL, "Its path, with forward slashes and without `.` and `x/..`."},
    {"file", INPUT_PATH, "The trace's path."},
    {"via", VIA, "The files that led to it, outermost first, as `a.h > b.h`; NULL if none."},
    {"direct", NULL, "1 unless a header included it."},
    {"dur", NULL, "Time to parse it, with all that it includes."},
    {0},
};

static const struct view_column build_header[] = {
    {"header", NULL, "As in `build_include`."},
    {"count", NULL, "Times included."},
    {"direct_count", NULL, "The part of `count` that is `direct`."},
    {"total_dur", NULL, "Time to parse it, with all that it includes."},
    {0},
};

static const struct view_column build_header_chain[] = {
    {"header", NULL, "As in `build_include`."},
    {"via", NULL, "As in `build_include`."},
    {"count", NULL, "Times included this way."},
    {"total_dur", NULL, "Time to parse it, with all that it includes."},
    {0},
};

static const struct view_column build_template[] = {
    {"template", "r.text", "The class or function, with its arguments."},
    {"count", NULL, "Times instantiated."},
    {"total_dur", NULL, "Time, with the instantiations that it caused."},
    {0},
};

static const struct view_column build_template_set[] = {
    {"template", "r.family", "The name, with `<$>` for each list of template arguments."},
    {"count", NULL, "Instantiations that are inside no other of the set."},
    {"total_dur", NULL, "Their time, with the instantiations that they caused."},
    {0},
};

static const struct view_column build_function[] = {
    {"function", "r.text", "The function."},
    {"file", NULL, "The module that holds it; the trace's path if that is not given."},
    {"total_dur", NULL, "Time in `OptFunction` spans."},
    {0},
};

static const struct view_column build_function_set[] = {
    {"function", "r.family", "The name, with `<$>` for each list of template arguments."},
    {"count", NULL, "Rows of `build_function`."},
    {"total_dur", NULL, "Their time."},
    {0},
};

static const struct view_column build_pass_file[] = {
    {"pass", NAME, "The pass's name."},
    {"parent", NAME_IN("parent"), "The pass or group around it; NULL if none."},
    {"file", NULL, "The nearest detail or root that names a file; else the input's path and run."},
    {"count", NULL, "Calls that are inside no other of that name."},
    {"total_dur", NULL, "Their time, with children."},
    {0},
};

static const struct view_column build_pass[] = {
    {"pass", NULL, "The pass's name."},
    {"parent", NULL, "The pass or group around it; NULL if none."},
    {"files", NULL, "Files that it ran on."},
    {"total_dur", "r.sum_dur", "Time over all files, with children."},
    {"worst_file", "r.file", "The file on which it took longest."},
    {"worst_dur", NULL, "Its time on that file."},
    {0},
};

static const struct view_column build_job[] = {
    {"id", NULL, "As in `span`."},
    {"output", "coalesce(" DETAIL ", " NAME ")", "What it made."},
    {"ts", NULL, "When it began."},
    {"dur", NULL, "How long it took."},
    {0},
};

/* clang-format off */
const struct view build_views[] = {
    {"build_total", "One row for all clang traces; none without any.",
     "(SELECT count(*) AS files, " TOTAL("frontend_dur") " AS frontend_dur, "
     TOTAL("backend_dur") " AS backend_dur FROM build_file GROUP BY NULL)", build_total},
    {"build_file", "One row per clang trace.", FILE_ROWS, build_file},
    {"build_include", "One row per inclusion of a header.", INCLUDE_ROWS, build_include},
    {"build_header", "One row per header.", HEADER_ROWS, build_header},
    {"build_header_chain", "One row per header and chain of includes that led to it.",
     "(SELECT header, via, count(*) AS count, " TOTAL("dur") " AS total_dur FROM build_include"
     " GROUP BY header, via)", build_header_chain},
    {"build_template", "One row per template and arguments.", TEMPLATE_ROWS, build_template},
    {"build_template_set", "One row per template, whatever its arguments.", TEMPLATE_SET_ROWS,
     build_template_set},
    {"build_function", "One row per function and file that the back end worked on.",
     FUNCTION_ROWS, build_function},
    {"build_function_set", "One row per function with template arguments, whatever they are.",
     FUNCTION_SET_ROWS, build_function_set},
    {"build_pass_file", "One row per pass, parent and file.", PASS_FILE_ROWS, build_pass_file},
    /* A bare column beside max() is from the row that has the maximum. */
    {"build_pass", "One row per pass and parent, over all files.",
     "(SELECT pass, parent, count(*) AS files, " TOTAL("total_dur") " AS sum_dur, file,"
     " max(total_dur) AS worst_dur FROM build_pass_file GROUP BY pass, parent)", build_pass},
    {"build_job", "One row per job of a ninja log.", JOB_ROWS, build_job},
    {0},
};
/* clang-format on */
