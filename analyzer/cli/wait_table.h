/* The calls in which threads were blocked, as `top` and `report` print them. */
#ifndef ANALYZER_CLI_WAIT_TABLE_H
#define ANALYZER_CLI_WAIT_TABLE_H

#include "analyzer/frontend/tables/console.h"
#include "analyzer/frontend/tables/table.h"
#include "format/error.h"

#include <sqlite3.h>

/* All of `top --by wait`. A `limit` of 0 gives every row. */
bool wait_table_print(sqlite3 *db, int64_t limit, enum table_format format, struct error *error);

/* The section of `report`: the waits that are long beside `run_dur`, if any. */
bool wait_table_report(sqlite3 *db, const struct console *console, int64_t run_dur,
                       struct error *error);

#endif
