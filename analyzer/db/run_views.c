#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"

#include <stddef.h>

static const struct view_column run[] = {
    {"number", NULL, "Identifies the run; greater in one that was added later."},
    {"label", NULL, "What `import --label` gave it; NULL if nothing."},
    {"directory", NULL, "The `run-K` directory that held its files; NULL if none did."},
    {"input_count", "(SELECT count(*) FROM _input WHERE run = r.number)", "Its rows in `input`."},
    {"start_wall_time",
     "(SELECT min(start_wall_time) FROM _process"
     " WHERE input_id IN (SELECT id FROM _input WHERE run = r.number))",
     "When its first process began, in nanoseconds since 1970, UTC; NULL if not given."},
    {0},
};

/* A database of one run keeps no second copy of its roll-ups. */
#define SUMMARY_ROWS                                                     \
    "(SELECT * FROM _run_summary WHERE (SELECT count(*) FROM _run) > 1"  \
    " UNION ALL SELECT number, _summary.* FROM _run CROSS JOIN _summary" \
    " WHERE (SELECT count(*) FROM _run) = 1)"

static const struct view_column run_summary[] = {
    {"run", NULL, "The number of the `run`."},
    {"name", NAME, "The spans' name."},
    {"calls", NULL, "As in `summary`."},
    {"total_dur", NULL, "As in `summary`."},
    {"self_dur", NULL, "As in `summary`."},
    {"min_dur", NULL, "As in `summary`."},
    {"max_dur", NULL, "As in `summary`."},
    {"alloc_bytes", NULL, "As in `summary`."},
    {"alloc_count", NULL, "As in `summary`."},
    {"self_alloc_bytes", NULL, "As in `summary`."},
    {"self_alloc_count", NULL, "As in `summary`."},
    {0},
};

const struct view run_views[] = {
    {"run", "One row per run: inputs that were recorded or appended together.", "_run", run},
    {"run_summary", "One row per run and span name.", SUMMARY_ROWS, run_summary},
    {0},
};
