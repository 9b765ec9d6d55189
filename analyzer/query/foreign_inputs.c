#include "analyzer/query/foreign_inputs.h"

#include "analyzer/query/rows.h"

#include <stdlib.h>

static void take_inputs(void *context, sqlite3_stmt *row)
{
    struct foreign_inputs *inputs = context;
    inputs->count = row_number(row, 0);
    inputs->first_path = row_optional_text(row, 1);
    inputs->formats = row_text(row, 2);
    inputs->are_joined = row_number(row, 5) == inputs->count;
    const int64_t cpu_count = row_number(row, 3);
    if (cpu_count > 0)
        inputs->clock_note = cpu_count == row_number(row, 4)
                                 ? "times are CPU time, not wall time"
                                 : "some inputs give CPU time and others wall time";
}

bool foreign_inputs_load(sqlite3 *db, struct foreign_inputs *inputs, struct error *error)
{
    *inputs = (struct foreign_inputs){0};
    return rows_each(
        db,
        "SELECT count(*), min(path), replace(group_concat(DISTINCT format), ',', ', '),"
        " sum(clock = 'cpu'), (SELECT count(*) FROM input),"
        " sum(id - 1 IN (SELECT id FROM input WHERE format = 'passtrace')"
        "  AND id NOT IN (SELECT input_id FROM process))"
        " FROM input WHERE format != 'passtrace'",
        take_inputs, inputs, error);
}

void foreign_inputs_free(struct foreign_inputs *inputs)
{
    free(inputs->first_path);
    free(inputs->formats);
    *inputs = (struct foreign_inputs){0};
}
