#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"

#include <stddef.h>

/* The ids of marks start above those of spans. */
#define SLICE_ROWS                                                                         \
    "(SELECT id, ts, CASE WHEN shape & 1 THEN -1 ELSE dur END AS dur, track, name, shape," \
    " parent_id, " ARG_SET " AS arg_set, detail FROM _span r"                              \
    " UNION ALL SELECT id, ts, 0, track, name, shape, span_id, arg_set, NULL FROM _mark)"

static const struct view_column slice[] = {
    {"id", NULL, "As in `span` or `mark`."},
    {"ts", NULL, "When it began; NULL if the input gives only totals."},
    {"dur", NULL, "Time with children; 0 for a mark, -1 if it never ended."},
    {"track_id", "r.track", "Its `track`."},
    {"category", CATEGORY, "The input's category for it; NULL if not given."},
    {"name", NAME, "What ran or happened."},
    {"depth", DEPTH, "Number of enclosing slices."},
    {"parent_id", NULL, "The enclosing slice; NULL for a root."},
    {"arg_set_id", "r.arg_set", "Its rows in `args`; NULL if it has none."},
    {"detail", DETAIL, "As in `span`."},
    {0},
};

/* `kind` is an enum track_kind. */
#define TRACK_ROWS                                                                            \
    "(SELECT id, name, CASE kind WHEN 0 THEN 'thread' WHEN 1 THEN 'side' WHEN 2 THEN 'async'" \
    " WHEN 3 THEN 'lane' END AS type, parent_id, input_id, upid, utid FROM _track"            \
    " UNION ALL SELECT id, " NAME ", 'counter', NULL,"                                        \
    " (SELECT input_id FROM _process WHERE upid = r.upid), upid, NULL FROM _level_track r)"

/* clang-format off */
#define TRACK_COLUMNS \
    {"id", NULL, "Identifies the track."}, \
    {"name", NULL, "Its name; NULL for a thread's own."}, \
    {"type", NULL, "`thread`, `side`, `async`, `lane` or `counter`."}, \
    {"parent_id", NULL, "For a side track, its thread's own; else NULL."}
/* clang-format on */

static const struct view_column track[] = {
    TRACK_COLUMNS,
    {"input_id", NULL, "The `input` that it came from."},
    {0},
};

static const struct view_column thread_track[] = {
    TRACK_COLUMNS,
    {"utid", NULL, "Its `thread`."},
    {0},
};

static const struct view_column process_track[] = {
    TRACK_COLUMNS,
    {"upid", NULL, "Its `process`."},
    {0},
};

static const struct view_column counter_track[] = {
    {"id", NULL, "Identifies the track."},
    {"upid", NULL, "Its `process`."},
    {"name", NAME, "The level's name."},
    {0},
};

static const struct view_column counter[] = {
    {"id", NULL, "Identifies the change."},
    {"track_id", NULL, "Its `counter_track`."},
    {"ts", NULL, "When it changed."},
    {"value", NULL, "The level from then on."},
    {0},
};

/* SQLite searches each half by its key only if their columns have equal affinities. */
/* clang-format off */
#define ARG_ROWS \
    "(SELECT arg_set, " NAME_IN("flat_key") " AS flat_key, " NAME_IN("key") " AS key, type," \
    " +value AS value FROM _arg r UNION ALL SELECT id, CAST('args.detail' AS TEXT)," \
    " CAST('args.detail' AS TEXT), CAST(3 AS INT), +text FROM _detail)"
/* clang-format on */

#define VALUE_IF(condition) "CASE WHEN r.type " condition " THEN r.value END"

/* `type` is an enum sink_arg_type. */
static const struct view_column args[] = {
    {"arg_set_id", "r.arg_set", "Equal in the arguments of one slice; slices may share a set."},
    {"flat_key", NULL, "`key` without array indexes."},
    {"key", NULL, "Its path, such as `args.files[0].name`."},
    {"int_value", VALUE_IF("IN (1, 4)"), "The value of an `int` or a `bool`."},
    {"string_value", VALUE_IF("= 3"), "The value of a `string`."},
    {"real_value", VALUE_IF("= 2"), "The value of a `real`."},
    {"value_type",
     "CASE r.type WHEN 0 THEN 'null' WHEN 1 THEN 'int' WHEN 2 THEN 'real' WHEN 3 THEN 'string'"
     " WHEN 4 THEN 'bool' END",
     "`int`, `real`, `string`, `bool` or `null`."},
    {"display_value",
     "CASE WHEN r.type != 4 THEN CAST(r.value AS TEXT) WHEN r.value THEN 'true' ELSE 'false' END",
     "The value as text."},
    {0},
};

static const struct view_column flow[] = {
    {"id", NULL, "Identifies the link."},
    {"slice_out", NULL, "The `slice` that it leaves."},
    {"slice_in", NULL, "The `slice` that it enters."},
    {0},
};

const struct view perfetto_views[] = {
    {"slice", "One row per span or mark.", SLICE_ROWS, slice},
    {"track", "One row per timeline.", TRACK_ROWS, track},
    {"thread_track", "One row per track of a thread.",
     "(SELECT * FROM " TRACK_ROWS " WHERE utid IS NOT NULL)", thread_track},
    {"process_track", "One row per async track or lane of a process.",
     "(SELECT * FROM " TRACK_ROWS " WHERE type IN ('async', 'lane') AND upid IS NOT NULL)",
     process_track},
    {"counter_track", "One row per level of a process.", "_level_track", counter_track},
    {"counter", "One row per change of a level.", "_level", counter},
    {"args", "One row per argument of a slice.", ARG_ROWS, args},
    {"flow", "One row per link from one slice to another.", "_flow", flow},
    {0},
};
