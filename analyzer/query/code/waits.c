#include "analyzer/query/code/waits.h"

#include "analyzer/query/rows.h"

#define PROGRAMS "SELECT DISTINCT name FROM process WHERE alloc_mode <> 'explicit'"

static const char span_or_program[] =
    "CASE WHEN replace(span_name, ' (thread)', '') NOT IN (" PROGRAMS ") THEN span_name"
    " WHEN (SELECT count(*) FROM (" PROGRAMS ")) > 1 THEN replace(span_name, ' (thread)', '') END";

/* clang-format off */
#define IS_FOR_CHILD \
    "reason IN ('wait', 'waitpid', 'waitid', 'wait3', 'wait4', 'system', 'pclose')" \
    " AND EXISTS (SELECT 1 FROM process WHERE parent_upid NOT NULL)"

/* Threads other than the first that sat in one call, outside any span, for nearly all of the run. */
#define IS_OF_IDLE_THREAD \
    "span_name NOT IN (" PROGRAMS ") AND (span_name GLOB '* (thread)'" \
    " OR span_name IN (SELECT name FROM thread))" \
    " AND max_dur > 0.9 * (SELECT max(known_dur) FROM process)"

static const char waits_query[] =
    "SELECT reason, function, file, line, %s, " KNOWN_SUM("wait_dur") ", " KNOWN_SUM("waits") ","
    " max(max_dur), coalesce(" IS_FOR_CHILD " OR " IS_OF_IDLE_THREAD ", 0)"
    " FROM call_wait GROUP BY 1, 2, 3, 4, 5, 9 ORDER BY 9, 6 DESC, 1, 2, 3, 4, 5";
/* clang-format on */

static void take_wait(void *context, sqlite3_stmt *row)
{
    call_waits *waits = context;
    ARRAY_PUSH(waits, (struct call_wait){
                          .reason = row_optional_text(row, 0),
                          .caller = {.function = row_optional_text(row, 1),
                                     .file = row_optional_text(row, 2),
                                     .line = row_number(row, 3)},
                          .span_name = row_optional_text(row, 4),
                          .dur = row_number(row, 5),
                          .count = row_number(row, 6),
                          .max_dur = row_number(row, 7),
                          .is_minor = row_number(row, 8) > 0,
                      });
}

bool call_waits_load(sqlite3 *db, bool merges_lives, call_waits *waits, struct error *error)
{
    *waits = (call_waits){0};
    return rows_formatted(db, take_wait, waits, error, waits_query,
                          merges_lives ? span_or_program : "span_name");
}

void call_waits_free(call_waits *waits)
{
    for (size_t index = 0; index < waits->count; index++) {
        struct call_wait *wait = &waits->items[index];
        free(wait->reason);
        free(wait->caller.function);
        free(wait->caller.file);
        free(wait->span_name);
    }
    ARRAY_FREE(waits);
}
