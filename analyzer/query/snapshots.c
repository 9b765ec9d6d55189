#include "analyzer/query/snapshots.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

enum column {
    FILE_NAME,
    WALL_TIME,
    IS_INPUT,
    IS_EARLY,
    CAUSE,
    NAME,
    AMOUNT,
    THRESHOLD,
    WHICH,
};

static const char select_saved[] =
    "SELECT file, wall_time, is_input, is_early, cause, name, coalesce(dur, resident), threshold,"
    " iif(request_id IS NULL, 'tid ' || tid, 'id ' || request_id)"
    " FROM snapshot WHERE is_input = (SELECT max(is_input) FROM snapshot)"
    " ORDER BY wall_time DESC";

static const char select_skipped[] = "SELECT " KNOWN_SUM(
    "count") ", CASE why"
             "  WHEN 'rate' THEN 'too soon after another (see every=)'"
             "  WHEN 'budget' THEN 'for lack of room (see budget=)'"
             "  WHEN 'failed' THEN 'that could not be written' || coalesce(': ' || max(error), '')"
             "  ELSE 'requests unwatched: too many were open, or events were dropped' END"
             " FROM skipped_trigger GROUP BY why ORDER BY why";

static char *describe(sqlite3_stmt *row)
{
    char *cause = row_text(row, CAUSE);
    char *name = row_text(row, NAME);
    char *which = row_text(row, WHICH);
    const int64_t amount = row_number(row, AMOUNT);
    const int64_t threshold = row_number(row, THRESHOLD);
    const bool is_slow = strcmp(cause, "slow") == 0;
    char *reason;
    if (is_slow || strcmp(cause, "open") == 0)
        reason =
            memory_format("%s (%s) %s %s, over %s", name, which, is_slow ? "took" : "was open for",
                          readable_duration(amount).text, readable_duration(threshold).text);
    else if (strcmp(cause, "resident") == 0)
        reason = memory_format("%s were resident, over %s", readable_size(amount).text,
                               readable_size(threshold).text);
    else
        reason = memory_format("asked for by %s%s%s",
                               strcmp(cause, "program") == 0 ? "the program" : cause,
                               *name != '\0' ? ": " : "", name);
    free(cause);
    free(name);
    free(which);
    return reason;
}

static void take_saved(void *context, sqlite3_stmt *row)
{
    struct snapshots *snapshots = context;
    ARRAY_PUSH(&snapshots->saved,
               (struct snapshot_row){row_text(row, FILE_NAME), describe(row),
                                     row_number(row, WALL_TIME), row_number(row, IS_INPUT) == 1,
                                     row_number(row, IS_EARLY) == 1,
                                     strcmp(sequence_text(row, CAUSE), "slow") == 0});
}

static void take_skipped(void *context, sqlite3_stmt *row)
{
    struct snapshots *snapshots = context;
    char *why = row_text(row, 1);
    ARRAY_PUSH(&snapshots->skipped,
               memory_format("%s %s", readable_exact(row_number(row, 0)).text, why));
    free(why);
}

bool snapshots_load(sqlite3 *db, struct snapshots *snapshots, struct error *error)
{
    *snapshots = (struct snapshots){0};
    return rows_each(db, select_saved, take_saved, snapshots, error) &&
           rows_each(db, select_skipped, take_skipped, snapshots, error);
}

void snapshots_free(struct snapshots *snapshots)
{
    for (size_t i = 0; i < snapshots->saved.count; i++) {
        free(snapshots->saved.items[i].file);
        free(snapshots->saved.items[i].reason);
    }
    for (size_t i = 0; i < snapshots->skipped.count; i++)
        free(snapshots->skipped.items[i]);
    ARRAY_FREE(&snapshots->saved);
    ARRAY_FREE(&snapshots->skipped);
}
