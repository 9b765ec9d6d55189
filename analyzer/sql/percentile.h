/* The aggregates percentile() and median(). */
#ifndef ANALYZER_SQL_PERCENTILE_H
#define ANALYZER_SQL_PERCENTILE_H

#include <sqlite3.h>

int percentile_register(sqlite3 *db);

#endif
