/* Makes `call_tree`, `summary` and `detail_summary` show only a stretch of time.
 *
 * A span that crosses an edge counts as a call, with the time that lies inside. When it allocated
 * is not known, so its own allocations are left out. So are spans without times, and bytes that
 * only a probe gave. Percentiles are NULL. Paths keep their ids. Every other view still covers the
 * whole recording: passes, tasks, counters, heaps and allocations by function among them. */
#ifndef ANALYZER_QUERY_SPANS_RANGE_H
#define ANALYZER_QUERY_SPANS_RANGE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads only the spans between the two times, and replaces an earlier restriction. The connection
 * may be read-only, and its progress handler can cancel. A failure changes nothing. */
bool range_restrict(sqlite3 *db, int64_t start_ts, int64_t end_ts, struct error *error);

/* Shows the whole recording again. */
bool range_lift(sqlite3 *db, struct error *error);

#endif
