#include "analyzer/query/build/shape.h"

#include "analyzer/base/saturate.h"
#include "analyzer/query/rows.h"

#include <math.h>

static void add_level(struct build_series *series, int64_t ts, int64_t value)
{
    ARRAY_PUSH(&series->levels, (struct build_level){ts, value});
    series->peak = value > series->peak ? value : series->peak;
}

static void take_stretch(void *context, sqlite3_stmt *row)
{
    struct build_shape *shape = context;
    const int64_t dur = row_number(row, 1);
    const int64_t jobs = row_number(row, 2);
    if (shape->jobs.levels.count == 0)
        shape->start_ts = row_number(row, 0);
    add_level(&shape->jobs, shape->wall_dur, jobs);
    saturating_add(&shape->wall_dur, dur);
    saturating_add(&shape->work_dur, row_number(row, 3));
    saturating_add(&shape->alone_dur, jobs == 1 ? dur : 0);
}

static void take_memory(void *context, sqlite3_stmt *row)
{
    add_level(context, row_number(row, 0), row_number(row, 1));
}

bool build_shape_load(sqlite3 *db, struct build_shape *shape, struct error *error)
{
    *shape = (struct build_shape){0};
    const bool loaded = rows_each(db,
                                  "SELECT ts, dur, jobs, CAST(dur * jobs AS INT) FROM build_stretch"
                                  " ORDER BY run, input_id, ts",
                                  take_stretch, shape, error);
    add_level(&shape->jobs, shape->wall_dur, 0);
    /* Counting the rows of `build_job` would weigh each. */
    return loaded &&
           rows_each(db,
                     "SELECT (SELECT count(*) FROM _span WHERE track IN (SELECT t.id FROM _track t"
                     "  JOIN _input i ON i.id = input_id WHERE format = 'ninja')) + (SELECT"
                     "  count(DISTINCT command_upid) FROM _process JOIN _input ON id = input_id"
                     "  WHERE run NOT IN (SELECT run FROM _input WHERE format = 'ninja'))",
                     row_take_number, &shape->job_count, error) &&
           rows_each(db,
                     "SELECT ts, bytes FROM build_memory"
                     " WHERE (SELECT count(DISTINCT run) FROM input) = 1 ORDER BY ts",
                     take_memory, &shape->memory, error);
}

void build_shape_free(struct build_shape *shape)
{
    ARRAY_FREE(&shape->jobs.levels);
    ARRAY_FREE(&shape->memory.levels);
}

void build_series_heights(const struct build_series *series, bool of_highest, int steps,
                          int *heights, size_t count)
{
    const struct build_level *levels = series->levels.items;
    const size_t last = series->levels.count - 1;
    const double width = (double)(levels[last].ts - levels[0].ts) / (double)count;
    for (size_t slice = 0, first = 0; slice < count; slice++) {
        const double since = width * (double)slice;
        double level = 0;
        for (size_t index = first; index < last; index++) {
            const double begin = fmax((double)(levels[index].ts - levels[0].ts), since);
            const double end = fmin((double)(levels[index + 1].ts - levels[0].ts), since + width);
            if (begin >= since + width)
                break;
            first = index;
            const double value = end > begin ? (double)levels[index].value : 0;
            level = of_highest ? fmax(level, value) : level + value * (end - begin) / width;
        }
        heights[slice] = level > 0 ? (int)fmax(1, round(steps * level / (double)series->peak)) : 0;
    }
}
