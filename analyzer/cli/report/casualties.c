/* The part of `passtrace report` that tells what a process was doing when it died. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/path.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/ending.h"

#include <inttypes.h>
#include <signal.h>

enum {
    PROCESSES_IN_FULL = 3,
    MAX_PROCESSES = 8, /* in full or in one line */
    MAX_TITLE_WIDTH = 24,
    SMALL_RESIDENT = 32 << 20,
    LONG_LIFE_NS = 2000000000,
};

static void print_title(const struct process *process)
{
    text_print_fit(stdout, process->name, MAX_TITLE_WIDTH);
    if (process->target != NULL) {
        putchar(' ');
        text_print_fit(stdout, path_base(process->target), MAX_TITLE_WIDTH);
    }
    if (process->pid != QUERY_UNKNOWN)
        printf(" (pid %" PRId64 ")", process->pid);
}

static void print_ending(const struct process *process)
{
    printf(" %s", ending_describe(process->ending, process->exit_code).text);
}

void report_crashes(const struct report *report)
{
    for (size_t i = 0; i < report->casualties.count; i++) {
        const struct casualty *casualty = &report->casualties.items[i];
        const struct process *process = casualty->process;
        const struct trace_crash *cause = &casualty->crash.cause;
        if (cause->signal == 0)
            continue;
        console_style(&report->console, STYLE_ALERT);
        print_title(process);
        printf(" crashed: %s", crash_describe(cause, process->pid).text);
        console_style(&report->console, STYLE_PLAIN);
        putchar('\n');
        report_crash(report, &casualty->crash);
        if (process->ending != ENDING_DIED || process->exit_code != cause->signal)
            printf("  in its handler, it %s\n",
                   ending_describe(process->ending, process->exit_code).text);
        report_last_threads(report, casualty);
        report_last_state(&report->console, process, &casualty->state);
        putchar('\n');
    }
}

static void print_in_full(const struct report *report, const struct casualty *casualty)
{
    const struct process *process = casualty->process;
    const int64_t count = process->open_span_count;
    putchar('\n');
    console_style(&report->console, process->ending == ENDING_DIED ? STYLE_ALERT : STYLE_HEADING);
    print_title(process);
    print_ending(process);
    printf(" with %s span%s open", count ? readable_exact(count).text : "no",
           plural(count ? count : 1));
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
    report_last_state(&report->console, process, &casualty->state);
    report_last_threads(report, casualty);
}

static void print_in_brief(const struct process *process)
{
    printf("%s  %8s at peak  ", readable_date(process_last_seen(process)).text,
           readable_size(process->peak_resident).text);
    print_title(process);
    print_ending(process);
    putchar('\n');
}

void report_casualties(const struct report *report)
{
    const size_t count = report->casualties.count;
    const size_t shown = report->all || count < MAX_PROCESSES ? count : MAX_PROCESSES;
    for (size_t i = 0; i < shown; i++) {
        const struct casualty *casualty = &report->casualties.items[i];
        if (casualty->in_full) {
            if (casualty->crash.cause.signal == 0)
                print_in_full(report, casualty);
            continue;
        }
        if (i == 0 || casualty[-1].in_full)
            putchar('\n');
        print_in_brief(casualty->process);
    }
    if (shown < count)
        console_note(&report->console, "(%s more did not finish: --all shows every process)",
                     readable_exact((int64_t)(count - shown)).text);
}

static bool is_slight(const struct process *process)
{
    return process->peak_resident < SMALL_RESIDENT && process->dur < LONG_LIFE_NS &&
           process->thread_count <= 1;
}

/* A program that catches its own crash, or its lack of memory, exits from the middle of its work.
 * So does gcc over a missing header, but with status 1 and soon. */
static bool gave_up(const struct process *process)
{
    return process->ending == ENDING_EXITED && process->exit_code > 0 &&
           process->open_span_count > 0 && (process->exit_code > 1 || !is_slight(process));
}

/* Pipelines and builds end their children by SIGPIPE or SIGTERM all the time. Only its parent
 * learns a child's signal, so one that was small, brief and alone is taken to be such. */
static bool is_routine(const struct process *process)
{
    if (process->crash_signal > 0 || process->ending != ENDING_DIED ||
        process->parent == NO_PARENT || process->open_span_count > 0)
        return false;
    if (process->exit_code > 0)
        return process->exit_code == SIGPIPE || process->exit_code == SIGTERM;
    return is_slight(process);
}

static int compare_casualties(const void *left, const void *right)
{
    const struct process *first = ((const struct casualty *)left)->process;
    const struct process *second = ((const struct casualty *)right)->process;
    const int order = is_routine(first) - is_routine(second);
    return order != 0 ? order : process_compare_news(first, second);
}

bool report_load_casualties(sqlite3 *db, struct report *report, struct error *error)
{
    /* Where the threads were as such a snapshot ended says nothing of its cause. */
    if (!report->all && report_is_of_slow_call(report) && report->processes.count == 1 &&
        report->processes.items[0].ending == ENDING_RUNNING &&
        report->processes.items[0].crash_signal <= 0)
        return true;
    for (size_t i = 0; i < report->processes.count; i++)
        if (ending_is_abrupt(report->processes.items[i].ending) ||
            report->processes.items[i].crash_signal > 0 || gave_up(&report->processes.items[i]))
            ARRAY_PUSH(&report->casualties,
                       (struct casualty){.process = &report->processes.items[i]});
    const size_t count = report->casualties.count;
    if (count > 1)
        qsort(report->casualties.items, count, sizeof(struct casualty), compare_casualties);
    for (size_t i = 0; i < count && (report->all || i < PROCESSES_IN_FULL); i++) {
        struct casualty *casualty = &report->casualties.items[i];
        const int64_t upid = casualty->process->upid;
        casualty->in_full = report->all || !is_routine(casualty->process);
        if (casualty->in_full && !(last_state_load(db, upid, &casualty->state, error) &&
                                   open_waits_load(db, upid, &casualty->waits, error) &&
                                   crash_load(db, upid, &casualty->crash, error)))
            return false;
    }
    return true;
}
