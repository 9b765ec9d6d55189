/* The table-valued functions that give the ancestors and descendants of a span or a slice. */
#ifndef ANALYZER_SQL_RELATIVES_H
#define ANALYZER_SQL_RELATIVES_H

#include <sqlite3.h>

int relatives_register(sqlite3 *db);

#endif
