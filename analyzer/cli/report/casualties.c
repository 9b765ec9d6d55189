/* The part of `passtrace report` that tells what a process was doing when it died. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/ending.h"

#include <inttypes.h>

enum {
    PROCESSES_IN_FULL = 3,
    MAX_PROCESSES = 8, /* in full or in one line */
    MAX_THREADS = 16,
    OUTERMOST_SPANS = 4, /* of a stack too deep to show whole */
    INNERMOST_SPANS = 12,
    MAX_TITLE_WIDTH = 24,
};

static void print_span(const struct report *report, const struct open_span *span)
{
    const int column = printf("    %7s  ", readable_duration(span->dur).text);
    console_name(&report->console, (size_t)column, span->name, span->detail);
}

static void print_thread(const struct report *report, const struct open_span *spans, size_t count)
{
    fputs("  thread", stdout);
    if (spans->thread_name[0]) {
        putchar(' ');
        text_print_fit(stdout, spans->thread_name, 2 * (size_t)MAX_TITLE_WIDTH);
    }
    if (spans->tid != QUERY_UNKNOWN)
        printf(" (tid %" PRId64 ")", spans->tid);
    puts(", innermost last:");

    const size_t shown = OUTERMOST_SPANS + INNERMOST_SPANS;
    const size_t skipped = !report->all && count > shown + 1 ? count - shown : 0;
    for (size_t i = 0; i < count; i++) {
        if (skipped && i == OUTERMOST_SPANS) {
            console_note(&report->console, "%13s(%s more: --all shows them)", "",
                         readable_exact((int64_t)skipped).text);
            i += skipped;
        }
        print_span(report, &spans[i]);
    }
}

static void print_threads(const struct report *report, int64_t upid)
{
    const open_span_list *spans = &report->open_spans;
    int64_t thread_count = 0;
    size_t end = open_spans_find(spans, upid);
    while (end < spans->count && spans->items[end].upid == upid) {
        const size_t start = end;
        while (end < spans->count && spans->items[end].utid == spans->items[start].utid)
            end++;
        if (++thread_count <= MAX_THREADS || report->all)
            print_thread(report, &spans->items[start], end - start);
    }
    const int64_t hidden = report->all ? 0 : thread_count - MAX_THREADS;
    if (hidden > 0)
        console_note(&report->console, "  (%s more thread%s: --all shows every one)",
                     readable_exact(hidden).text, plural(hidden));
}

static void print_title(const struct process *process)
{
    text_print_fit(stdout, process->name, MAX_TITLE_WIDTH);
    if (process->pid != QUERY_UNKNOWN)
        printf(" (pid %" PRId64 ")", process->pid);
    printf(" %s", ending_describe(process->ending, process->exit_code).text);
}

static void print_in_full(const struct report *report, const struct casualty *casualty)
{
    const struct process *process = casualty->process;
    const int64_t count = process->open_span_count;
    putchar('\n');
    console_style(&report->console, process->ending == ENDING_DIED ? STYLE_ALERT : STYLE_HEADING);
    print_title(process);
    printf(" with %s span%s open", count ? readable_exact(count).text : "no",
           plural(count ? count : 1));
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
    report_last_state(&report->console, process, &casualty->state);
    print_threads(report, process->upid);
}

static void print_in_brief(const struct process *process)
{
    printf("%s  %8s at peak  ", readable_date(process_last_seen(process)).text,
           readable_size(process->peak_resident).text);
    print_title(process);
    putchar('\n');
}

void report_casualties(const struct report *report)
{
    const size_t count = report->casualties.count;
    const size_t shown = report->all || count < MAX_PROCESSES ? count : MAX_PROCESSES;
    for (size_t i = 0; i < shown; i++) {
        const struct casualty *casualty = &report->casualties.items[i];
        if (casualty->in_full) {
            print_in_full(report, casualty);
            continue;
        }
        if (i == PROCESSES_IN_FULL)
            putchar('\n');
        print_in_brief(casualty->process);
    }
    if (shown < count)
        console_note(&report->console, "(%s more did not finish: --all shows every process)",
                     readable_exact((int64_t)(count - shown)).text);
}

static int compare_casualties(const void *left, const void *right)
{
    return process_compare_news(((const struct casualty *)left)->process,
                                ((const struct casualty *)right)->process);
}

bool report_load_casualties(sqlite3 *db, struct report *report, struct error *error)
{
    for (size_t i = 0; i < report->processes.count; i++)
        if (ending_is_abrupt(report->processes.items[i].ending))
            ARRAY_PUSH(&report->casualties,
                       (struct casualty){.process = &report->processes.items[i]});
    const size_t count = report->casualties.count;
    if (count > 1)
        qsort(report->casualties.items, count, sizeof(struct casualty), compare_casualties);
    for (size_t i = 0; i < count && (report->all || i < PROCESSES_IN_FULL); i++) {
        struct casualty *casualty = &report->casualties.items[i];
        casualty->in_full = true;
        if (!last_state_load(db, casualty->process->upid, &casualty->state, error))
            return false;
    }
    return true;
}
