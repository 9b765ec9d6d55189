/* --since and --until in each input's own `ts`. */
#include "analyzer/query/selection/state.h"

#include "analyzer/base/text/units.h"
#include "analyzer/query/rows.h"

#include <sys/param.h>

/* Offsets count from the start of a run's traces on one machine, or of one other tool's file. */
static const char periods[] =
    "CREATE TEMP TABLE _chosen_period AS WITH piece(id, first, last, skew, boot) AS ("
    " SELECT input_id, start_ts, end_ts, start_wall_time - start_ts, boot_id FROM _process"
    " UNION ALL SELECT input_id, first_ts, last_ts, NULL, NULL"
    "  FROM _extent JOIN _track ON id = track)"
    " SELECT id, min(min(first)) OVER clock AS first, max(max(last)) OVER clock AS last,"
    "  min(skew) AS skew FROM _input LEFT JOIN piece USING (id) GROUP BY id"
    " WINDOW clock AS (PARTITION BY run, CASE format WHEN 'passtrace' THEN max(boot) ELSE id END)";

struct period {
    int64_t input;
    int64_t first, last;
    int64_t skew; /* the wall clock less `ts`, at the start; QUERY_UNKNOWN without one */
};

static int64_t sum_of(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN + 1 : INT64_MAX) : sum;
}

/* The wall clock may have been set since the start, or the machine suspended. */
static int64_t ts_at(struct sequence *sql, const struct period *period, int64_t wall_time)
{
    const int64_t skew = sequence_number(
        sql,
        "SELECT coalesce((SELECT wall_time - ts FROM _heartbeat WHERE wall_time <= %lld"
        " AND upid IN (SELECT upid FROM _process WHERE input_id = %lld) ORDER BY ts DESC), %lld)",
        (long long)wall_time, (long long)period->input, (long long)period->skew);
    return sum_of(wall_time, -MAX(skew, -INT64_MAX));
}

/* False if the input lacks the clock for it. `earliest` is a `ts`. */
static bool resolve(struct selecting *selecting, enum selection_part part,
                    const struct period *period, int64_t earliest, int64_t *ts)
{
    struct moment moment;
    if (selecting->selection->of[part] == NULL ||
        !moment_parse(selecting->selection->of[part], &moment))
        return true;
    if (period->first == QUERY_UNKNOWN || period->last == QUERY_UNKNOWN ||
        (moment_is_clock(&moment) && period->skew == QUERY_UNKNOWN))
        return false;
    if (moment.kind == MOMENT_OFFSET)
        *ts = sum_of(moment.ns < 0 ? period->last : period->first, moment.ns);
    else if (moment.kind == MOMENT_TS)
        *ts = moment.ns;
    else
        *ts = ts_at(&selecting->sql, period,
                    moment_wall_time(&moment, sum_of(MAX(period->first, earliest), period->skew),
                                     sum_of(period->last, period->skew)));
    *ts = MAX(-NO_LIMIT, MIN(*ts, NO_LIMIT));
    return true;
}

static void say_what_there_is(struct selecting *selecting)
{
    sqlite3_stmt *row =
        sequence_query(&selecting->sql, "SELECT max(last - first), min(first + skew),"
                                        " max(last + skew) FROM _chosen_period");
    while (sequence_step(&selecting->sql, row)) {
        const struct readable length = readable_duration(row_number(row, 0));
        if (row_number(row, 1) == QUERY_UNKNOWN)
            selecting_mismatch(selecting, NULL, "the window misses the recording, which lasts %s",
                               length.text);
        else
            selecting_mismatch(selecting, NULL,
                               "the window misses the recording, which lasts %s, from %s to %s",
                               length.text, moment_clock_text(row_number(row, 1)).text,
                               moment_clock_text(row_number(row, 2)).text);
    }
}

/* Empty figures would pass for an idle process. Without --since, nobody asks for what was rotated
 * away, unless the window ends in it. */
static void note_unknown(struct selecting *selecting)
{
    const int64_t dur = sequence_number(
        &selecting->sql,
        "SELECT max(dur) FROM (SELECT sum(max(0, min(ts + dur, until) - max(ts, since))) AS dur"
        " FROM _unknown JOIN _process USING (upid) JOIN _chosen_input ON id = input_id"
        " WHERE utid IS NULL AND (since > %lld OR cause <> 0 OR until <= ts + dur)"
        " GROUP BY upid)",
        (long long)-NO_LIMIT);
    if (dur > 0)
        selecting_note(selecting, "nothing is known of %s of the selected time; see unknown_time",
                       readable_duration(dur).text);
}

void window_choose(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    sequence_run(sql, "CREATE TEMP TABLE _chosen_input(id INTEGER PRIMARY KEY, since, until)");
    if (!selecting->has_window) {
        sequence_run(sql, "INSERT INTO _chosen_input SELECT id, %lld, %lld FROM _input",
                     (long long)-INT64_MAX, (long long)INT64_MAX);
        return;
    }
    sequence_run(sql, periods);
    int64_t count = 0, untimed = 0, clockless = 0, backward = 0, chosen = 0;
    for (sqlite3_stmt *row = sequence_query(sql, "SELECT * FROM _chosen_period");
         sequence_step(sql, row); count++) {
        const struct period period = {row_number(row, 0), row_number(row, 1), row_number(row, 2),
                                      row_number(row, 3)};
        int64_t since = -NO_LIMIT;
        int64_t until = NO_LIMIT;
        if (!resolve(selecting, SELECT_SINCE, &period, period.first, &since) ||
            !resolve(selecting, SELECT_UNTIL, &period, MIN(since, period.last), &until)) {
            (*(period.first == QUERY_UNKNOWN ? &untimed : &clockless))++;
        } else if (since <= period.last && until > period.first && since >= until) {
            backward++;
        } else if (since <= period.last && until > period.first) {
            chosen++;
            sequence_run(sql, "INSERT INTO _chosen_input VALUES (%lld, %lld, %lld)",
                         (long long)period.input, (long long)since, (long long)until);
        }
    }
    if (untimed == count)
        selecting_mismatch(selecting, NULL, "the input gives only totals, with no times to cut");
    else if (untimed + clockless == count)
        selecting_mismatch(selecting, NULL,
                           "the input has no wall clock; give an offset such as 90s or -5s");
    else if (chosen == 0 && backward > 0)
        selecting_mismatch(selecting, NULL, "--since is not before --until");
    else if (chosen == 0)
        say_what_there_is(selecting);
    else if (untimed + clockless > 0)
        selecting_note(selecting, "the window leaves out %jd input%s without %s",
                       (intmax_t)(untimed + clockless), plural(untimed + clockless),
                       clockless > 0 ? "a wall clock" : "times");
    if (chosen > 0)
        note_unknown(selecting);
}
