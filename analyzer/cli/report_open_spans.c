/* The part of `passtrace report` that tells what a process was doing when it died. */
#include "analyzer/cli/report.h"

#include "analyzer/query/ending.h"
#include "analyzer/text/safe.h"
#include "analyzer/text/units.h"

#include <inttypes.h>

enum {
    MAX_PROCESSES = 8,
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

static void print_process(const struct report *report, const struct process *process)
{
    putchar('\n');
    console_style(&report->console, process->ending == ENDING_DIED ? STYLE_ALERT : STYLE_HEADING);
    text_print_fit(stdout, process->name, MAX_TITLE_WIDTH);
    if (process->pid != QUERY_UNKNOWN)
        printf(" (pid %" PRId64 ")", process->pid);
    const int64_t count = process->open_span_count;
    printf(" %s with %s span%s open", ending_describe(process->ending, process->exit_code).text,
           count ? readable_exact(count).text : "no", plural(count ? count : 1));
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
    print_threads(report, process->upid);
}

void report_open_spans(const struct report *report)
{
    int64_t count = 0;
    /* Those with open spans have more to tell, so they come first. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < report->processes.count; i++) {
            const struct process *process = &report->processes.items[i];
            if (!ending_is_abrupt(process->ending) ||
                (process->open_span_count > 0) != (round == 0))
                continue;
            if (++count <= MAX_PROCESSES || report->all)
                print_process(report, process);
        }
    }
    if (count > MAX_PROCESSES && !report->all)
        console_note(&report->console, "\n(%s more did not finish: --all shows every process)",
                     readable_exact(count - MAX_PROCESSES).text);
}
