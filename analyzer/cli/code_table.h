/* Rankings of code, as `top` and `report` print them. */
#ifndef ANALYZER_CLI_CODE_TABLE_H
#define ANALYZER_CLI_CODE_TABLE_H

#include "analyzer/frontend/tables/console.h"
#include "analyzer/frontend/tables/table.h"
#include "analyzer/query/code/ranking.h"
#include "analyzer/query/code/time_facts.h"

/* Loads and prints a ranking: all of `top` for functions, lines and stacks. Without `sort`,
 * it takes what suits the input. */
bool code_table_print(sqlite3 *db, struct code_request request, enum table_format format,
                      struct error *error);

/* A section of `report`: the functions that ran longest, in their spans if there are any. */
bool code_table_report_time(sqlite3 *db, const struct console *console,
                            const struct time_facts *time, struct error *error);

/* Another: who allocated most and, after a death, who held most. */
bool code_table_report(sqlite3 *db, const struct console *console, struct error *error);

/* A note, if some of the input's figures are estimates. */
bool code_table_note_estimates(sqlite3 *db, const struct console *console, struct error *error);

#endif
