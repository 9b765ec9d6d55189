/* The part of `passtrace report` about who used the CPU, and where threads waited. */
#include "analyzer/cli/report/report.h"

#include "analyzer/cli/code_table.h"
#include "analyzer/cli/wait_table.h"

#include <string.h>

enum {
    USER_ROWS = 5,
    NEGLIGIBLE = 200, /* under 1/200 of the CPU time */
};

static void print_user(const struct console *console, const struct core_user *user, int64_t whole,
                       bool with_runnable)
{
    int column = console_figure(console, 9, readable_duration(user->cpu_dur).text);
    column += console_figure(console, 6, readable_share(user->cpu_dur, whole).text);
    if (with_runnable)
        column += console_figure(console, 9, readable_duration(user->runnable_dur).text);
    column += console_figure(console, 6, readable_count(user->count).text);
    const bool is_named = user->thread && strcmp(user->thread, user->program) != 0;
    console_name(console, (size_t)column, user->program, is_named ? user->thread : NULL);
}

static void print_users(const struct report *report, const core_users *users, const char *heading)
{
    int64_t whole = 0;
    for (size_t index = 0; index < users->count; index++)
        whole = figure_add(whole, users->items[index].cpu_dur);
    const bool with_runnable = report_runnable_matters(report);
    putchar('\n');
    console_heading(&report->console);
    console_figure(&report->console, 9, "cpu");
    console_figure(&report->console, 6, "share");
    if (with_runnable)
        console_figure(&report->console, 9, "runnable");
    console_figure(&report->console, 6, "count");
    fputs(heading, stdout);
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
    size_t shown = 0;
    for (; shown < users->count; shown++) {
        const struct core_user *user = &users->items[shown];
        if (!report->all && shown + 1 < users->count &&
            (shown == USER_ROWS || user->cpu_dur < whole / NEGLIGIBLE))
            break;
        print_user(&report->console, user, whole, with_runnable);
    }
    if (shown < users->count)
        console_note(&report->console, "%zu more: --all shows every row.", users->count - shown);
}

/* Threads get a list only if their names tell more than their programs' do. */
static bool report_users(sqlite3 *db, const struct report *report, struct error *error)
{
    core_users programs;
    core_users threads = {0};
    const bool loaded =
        core_users_load(db, false, &programs, error) && core_users_load(db, true, &threads, error);
    if (loaded && (programs.count > 1 || (programs.count == 1 && report->processes.count > 1)))
        print_users(report, &programs, "program");
    if (loaded && threads.count > programs.count)
        print_users(report, &threads, "program and thread");
    core_users_free(&programs);
    core_users_free(&threads);
    return loaded;
}

bool report_time(sqlite3 *db, const struct report *report, struct error *error)
{
    const int64_t run_dur = report->process_tree.nodes[0].cost.figures[FIGURE_TOTAL_DUR];
    return code_table_report_time(db, &report->console, &report->time, error) &&
           report_users(db, report, error) &&
           wait_table_report(db, &report->console, run_dur, error);
}
