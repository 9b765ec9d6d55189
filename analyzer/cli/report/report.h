/* The sections of `passtrace report`. */
#ifndef ANALYZER_CLI_REPORT_REPORT_H
#define ANALYZER_CLI_REPORT_REPORT_H

#include "analyzer/frontend/command.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/frontend/tables/table.h"
#include "analyzer/query/build/build.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/crash.h"
#include "analyzer/query/diagnostics.h"
#include "analyzer/query/foreign_inputs.h"
#include "analyzer/query/memory/heap_peaks.h"
#include "analyzer/query/memory/last_state.h"
#include "analyzer/query/memory/life.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/snapshots.h"
#include "analyzer/query/spans/open_spans.h"
#include "analyzer/query/spans/open_waits.h"
#include "analyzer/query/windows.h"

enum {
    REPORT_LABEL_WIDTH = 11,
    REPORT_HEAP_WIDTH = 24 /* for a heap's name */
};

/* A process that died, or is not known to have ended. */
struct casualty {
    const struct process *process;
    bool in_full;
    struct last_state state; /* this and the rest are loaded only if `in_full` */
    open_wait_list waits;
    struct crash crash;
};

struct report {
    struct operands inputs;
    struct console console;
    bool all;          /* fold nothing for being small or one of many */
    int64_t max_depth; /* the levels of a tree to show; 0 for all */
    struct call_tree passes;
    struct counter_columns counters; /* of `passes` */
    struct call_tree measured;       /* only the spans of kind pass */
    struct counter_columns measures; /* of `measured` */
    heap_peak_list heap_peaks;
    struct time_facts time;
    idle_lives idle; /* left out of `passes` */
    struct call_tree process_tree;
    struct foreign_inputs foreign;
    process_list processes;
    open_span_list open_spans;
    diagnostic_list diagnostics;
    struct snapshots snapshots;
    struct holding highest_heap;
    holding_list resident_parts;
    known_windows windows;
    struct life life; /* of the first window's process */
    struct throttled throttled;
    ARRAY(struct casualty) casualties; /* the newest death first */
};

void report_header(const struct report *report);

/* Starts a line of the header. */
static inline void report_label(const struct console *console, const char *label)
{
    console_style(console, STYLE_HEADING);
    printf("%-*s", REPORT_LABEL_WIDTH, label);
    console_style(console, STYLE_PLAIN);
}

/* The reasons of those that are among the inputs. Or else the others, and what was skipped. */
void report_snapshots(const struct report *report, bool are_inputs);

/* Whether the input is one snapshot, saved for a slow span or request; and that one's parts. */
bool report_is_of_slow_call(const struct report *report);
bool report_slow_call(sqlite3 *db, const struct report *report, struct error *error);

bool report_load_windows(sqlite3 *db, struct report *report, struct error *error);

/* Lines of the header: the time that the figures cover, and what the heartbeats add. */
void report_windows(const struct report *report);
void report_life(const struct report *report);

/* Whether threads waited for a core for a tenth as long as they ran. */
static inline bool report_runnable_matters(const struct report *report)
{
    return report->time.runnable_dur > 0 && report->time.runnable_dur >= report->time.cpu_dur / 10;
}

/* The functions, programs and threads that used the CPU, and the calls that blocked. */
bool report_time(sqlite3 *db, const struct report *report, struct error *error);

bool report_load_casualties(sqlite3 *db, struct report *report, struct error *error);

/* What each casualty was doing, and with how much memory. The first is for those that crashed, with
 * which the report opens, and the second for the rest. */
void report_crashes(const struct report *report);
void report_casualties(const struct report *report);
void report_last_state(const struct console *console, const struct process *process,
                       const struct last_state *state);
void report_crash(const struct report *report, const struct crash *crash);
void report_last_threads(const struct report *report, const struct casualty *casualty);

bool report_load_measured(sqlite3 *db, struct report *report, struct error *error);

/* Where the passes' time went, beside their tasks', and each heap's peak. */
void report_measured(const struct report *report);

/* The slowest calls, if a roll-up is at its limit. */
bool report_crowded(sqlite3 *db, const struct report *report, struct error *error);

/* In place of the report: what passtrace_profile_print() and passtrace_profile_stream() give. */
bool report_profiles(sqlite3 *db, unsigned columns, struct error *error);
bool report_stream(sqlite3 *db, enum table_format format, struct error *error);

/* The slowest commands, if a build was recorded. */
bool report_commands(sqlite3 *db, const struct report *report, struct error *error);

/* In place of the report: a whole build. A negative `limit` stands for the format's default. */
bool report_build(sqlite3 *db, const struct console *console, enum table_format format,
                  struct build_request request, struct error *error);

/* Prints the rows of a tree under a heading, and a note if some are folded. */
void report_tree(const struct report *report, const struct call_tree *tree, const struct grid *grid,
                 const char *name_heading);

#endif
