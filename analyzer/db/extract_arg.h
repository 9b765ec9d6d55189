/* Perfetto's SQL function extract_arg(arg_set_id, key). No view needs it. */
#ifndef ANALYZER_DB_EXTRACT_ARG_H
#define ANALYZER_DB_EXTRACT_ARG_H

#include <sqlite3.h>

/* Returns SQLite's result code. */
int extract_arg_register(sqlite3 *db);

#endif
