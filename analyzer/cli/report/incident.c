/* The part of `passtrace report` that takes apart the slow request for which a snapshot was saved.
 */
#include "analyzer/cli/report/report.h"

#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/sql/commands.h"
#include "analyzer/import/load.h"
#include "analyzer/query/overview.h"
#include "analyzer/sql/functions.h"

#include <sys/stat.h>

bool report_is_of_slow_call(const struct report *report)
{
    const struct snapshots *snapshots = &report->snapshots;
    return snapshots->saved.count == 1 && snapshots->saved.items[0].is_input &&
           snapshots->saved.items[0].is_slow;
}

/* The report itself needs no spans, so they take a second reading, for which nobody should wait. */
static bool can_read_again(sqlite3 *db, struct operands inputs)
{
    struct stat status;
    return inputs.count == 1 && stat(inputs.words[0], &status) == 0 && S_ISREG(status.st_mode) &&
           !selection_is_set(&inputs_selection) && overview_is_small(db);
}

bool report_slow_call(sqlite3 *db, const struct report *report, struct error *error)
{
    if (!report_is_of_slow_call(report))
        return true;
    putchar('\n');
    if (!can_read_again(db, report->inputs)) {
        console_note(&report->console, "For where its time went: passtrace sql INPUT why_slow.");
        return true;
    }
    const struct load_options options = inputs_load_options(NEED_SPANS, NULL, NULL);
    struct sql_session session = {
        .db = load_open((const char *const *)report->inputs.words, 1, &options, error),
        .format = TABLE_ALIGNED};
    const bool done = session.db != NULL && sql_functions_register(session.db, error) &&
                      sql_named_run(&session, named_query_find("why_slow"), NULL, error);
    session_flush(&session);
    sqlite3_close(session.db);
    return done;
}
