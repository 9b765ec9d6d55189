/* The first lines of `passtrace report`: what ran, what it took, and how it ended. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/ending.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_COMMAND_WIDTH = 400, /* a linker's command line can run to megabytes */
    /* Time that the tables lack is told from a tenth of a second, and a fifth of the whole. */
    LEAST_GAP_NS = 100 * 1000 * 1000,
    LEAST_GAP_PARTS = 5,
};

struct overview {
    const struct process *first; /* of those without a parent */
    const struct process *largest;
    int64_t command_count;
    int64_t dur; /* of those */
    int64_t thread_count;
    int64_t outside_alloc_bytes;
    int64_t failed_count; /* exited with a status other than 0 */
    bool lacks_a_peak;    /* of a process's resident size, as when a window cuts it */
    int64_t counts_by_ending[ENDING_RUNNING + 1];
};

static struct overview survey(const process_list *processes)
{
    struct overview overview = {
        .first = &processes->items[0], .largest = &processes->items[0], .dur = QUERY_UNKNOWN};
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        if (process->peak_resident > overview.largest->peak_resident)
            overview.largest = process;
        overview.lacks_a_peak |= process->peak_resident == QUERY_UNKNOWN;
        overview.command_count += process->parent == NO_PARENT;
        if (process->parent == NO_PARENT)
            overview.dur = figure_add(overview.dur, process->dur);
        overview.thread_count += process->thread_count;
        overview.outside_alloc_bytes =
            figure_add(overview.outside_alloc_bytes, process->outside_alloc_bytes);
        overview.failed_count += process->ending == ENDING_EXITED && process->exit_code > 0;
        overview.counts_by_ending[process->ending]++;
    }
    return overview;
}

static void print_command(const struct report *report, const struct overview *overview)
{
    const struct console *console = &report->console;
    char more[64] = "";
    if (overview->command_count > 1)
        snprintf(more, sizeof more, "  (and %s more)",
                 readable_exact(overview->command_count - 1).text);
    report_label(console, "command");
    if (console->cuts && !report->all)
        console_text(console, REPORT_LABEL_WIDTH + strlen(more), overview->first->cmdline);
    else
        text_print_fit(stdout, overview->first->cmdline,
                       report->all ? SIZE_MAX : MAX_COMMAND_WIDTH);
    puts(more);
}

static void print_time(const struct report *report, const struct overview *overview)
{
    report_label(&report->console, "ran");
    fputs(readable_duration(overview->dur).text, stdout);
    if (overview->command_count > 1)
        fputs(" in all", stdout);
    else if (overview->first->start_wall_time >= 0)
        printf(" from %s", readable_date(overview->first->start_wall_time).text);
    if (report->processes.count > 1)
        printf(", %s processes", readable_exact((int64_t)report->processes.count).text);
    if (overview->thread_count > (int64_t)report->processes.count)
        printf(", %s threads", readable_exact(overview->thread_count).text);
    putchar('\n');
}

static void print_cpu(const struct report *report)
{
    const struct time_facts *time = &report->time;
    if (time->cpu_dur <= 0)
        return;
    report_label(&report->console, "cpu");
    fputs(readable_duration(time->cpu_dur).text, stdout);
    if (time->recorder_dur > 0)
        printf(", of which %s in passtrace", readable_duration(time->recorder_dur).text);
    if (report_runnable_matters(report))
        printf("; %s waiting for a core", readable_duration(time->runnable_dur).text);
    putchar('\n');
}

static bool is_worth_telling(int64_t part_dur, int64_t whole_dur)
{
    return part_dur >= LEAST_GAP_NS && part_dur >= whole_dur / LEAST_GAP_PARTS;
}

static void print_samples(const struct report *report)
{
    const struct time_facts *time = &report->time;
    if (time->samples <= 0)
        return;
    report_label(&report->console, "samples");
    fputs(readable_exact(time->samples).text, stdout);
    if (time->source)
        printf(" from %s", time->source);
    if (time->sampled_dur > 0)
        printf(", one per %s", readable_duration(time->sampled_dur / time->samples).text);
    if (time->cut_samples > 0)
        printf("; %s stack%s cut short", readable_exact(time->cut_samples).text,
               plural(time->cut_samples));
    putchar('\n');
    const int64_t unsampled = time->source ? time->cpu_dur - time->sampled_dur : 0;
    if (is_worth_telling(unsampled, time->cpu_dur))
        printf("%*s%s (%s) of the CPU time is in no sample\n", REPORT_LABEL_WIDTH, "",
               readable_duration(unsampled).text, readable_share(unsampled, time->cpu_dur).text);
}

static void print_unexplained(const struct report *report)
{
    const struct time_facts *time = &report->time;
    if (!time_facts_any(time) || !is_worth_telling(time->unexplained_dur, time->lives_dur))
        return;
    report_label(&report->console, "blocked");
    printf("%s in no recorded wait: see the query thread_time\n",
           readable_duration(time->unexplained_dur).text);
}

static void print_allocations(const struct report *report, const struct overview *overview)
{
    const int64_t *whole = report->process_tree.nodes[0].cost.figures;
    if (whole[FIGURE_ALLOC_BYTES] == QUERY_UNKNOWN)
        return;
    report_label(&report->console, "allocated");
    printf("%s in %s allocation%s", readable_size(whole[FIGURE_ALLOC_BYTES]).text,
           readable_exact(whole[FIGURE_ALLOC_COUNT]).text, plural(whole[FIGURE_ALLOC_COUNT]));
    if (overview->outside_alloc_bytes > 0)
        printf(", %s outside any span", readable_size(overview->outside_alloc_bytes).text);
    putchar('\n');
}

static void print_live(const struct report *report)
{
    if (!report->highest_heap.name)
        return;
    report_label(&report->console, "live");
    printf("%s at peak%s, from ", readable_size(report->highest_heap.bytes).text,
           report->processes.count > 1 ? " in one process" : "");
    text_print_fit(stdout, report->highest_heap.name, REPORT_HEAP_WIDTH);
    puts(report->highest_heap.caveat);
}

static void print_resident_parts(const holding_list *parts, int64_t whole)
{
    if (parts->count == 0)
        return;
    printf("%*s", REPORT_LABEL_WIDTH, "");
    for (size_t i = 0; i + 1 < parts->count; i++) {
        printf("%s%s from ", i > 0 ? ", " : "", readable_size(parts->items[i].bytes).text);
        text_print_fit(stdout, parts->items[i].name, REPORT_HEAP_WIDTH);
    }
    if (parts->count > 1)
        printf("\n%*s", REPORT_LABEL_WIDTH, "");
    const struct holding *rest = ARRAY_LAST(parts);
    if (rest->bytes == 0)
        puts("at most: the heaps held more bytes than were resident");
    else
        printf("%s (%s) that no heap explains%s\n", readable_size(rest->bytes).text,
               readable_share(rest->bytes, whole).text, rest->caveat);
}

static void print_resident(const struct report *report, const struct overview *overview)
{
    if (overview->largest->peak_resident == QUERY_UNKNOWN)
        return;
    report_label(&report->console, "resident");
    /* A process that dies may have grown since its last heartbeat. */
    int used = printf(
        "%s%s at peak",
        overview->counts_by_ending[ENDING_DIED] > 0 || overview->lacks_a_peak ? "at least " : "",
        readable_size(overview->largest->peak_resident).text);
    if (report->processes.count > 1) {
        used += printf(", in ");
        const struct process *largest = overview->largest;
        const size_t column =
            console_text(&report->console, REPORT_LABEL_WIDTH + (size_t)used, largest->name);
        if (largest->target != NULL)
            console_path(&report->console, column + (size_t)printf(" "), largest->target);
    }
    putchar('\n');
    print_resident_parts(&report->resident_parts, overview->largest->peak_resident);
}

/* Counts the endings, less that of `named` if it is not NULL. */
static void print_tally(const struct overview *overview, const struct process *named)
{
    int64_t counts[COUNT_OF(overview->counts_by_ending)];
    memcpy(counts, overview->counts_by_ending, sizeof counts);
    int64_t failed = overview->failed_count;
    if (named) {
        counts[named->ending]--;
        failed -= named->ending == ENDING_EXITED && named->exit_code > 0;
    }
    const int64_t finished =
        counts[ENDING_EXITED] + counts[ENDING_STOPPED] + counts[ENDING_EXECUTED] - failed;
    const struct {
        int64_t count;
        const char *words;
    } tally[] = {
        {named ? 0 : finished, "finished"},    {failed, "exited non-zero"},
        {counts[ENDING_DIED], "died"},         {counts[ENDING_RUNNING], "still running"},
        {counts[ENDING_UNKNOWN], "cut short"},
    };
    const char *separator = named ? "; of its descendants " : "";
    for (size_t i = 0; i < COUNT_OF(tally); i++) {
        if (tally[i].count > 0) {
            printf("%s%s %s", separator, readable_exact(tally[i].count).text, tally[i].words);
            separator = ", ";
        }
    }
}

static void print_ending(const struct report *report, const struct overview *overview)
{
    const struct process *named = overview->command_count == 1 ? overview->first : NULL;
    report_label(&report->console, "outcome");
    if (overview->counts_by_ending[ENDING_DIED] > 0)
        console_style(&report->console, STYLE_ALERT);
    if (named)
        fputs(ending_describe(named->ending, named->exit_code).text, stdout);
    print_tally(overview, named);
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
}

static void print_foreign(const struct report *report)
{
    const struct foreign_inputs *foreign = &report->foreign;
    const struct console *console = &report->console;
    char more[64] = "";
    if (foreign->count > 1)
        snprintf(more, sizeof more, "  (and %s more)", readable_exact(foreign->count - 1).text);
    report_label(console, "input");
    console_text(console, REPORT_LABEL_WIDTH + strlen(more),
                 foreign->first_path ? foreign->first_path : "");
    puts(more);
    report_label(console, "format");
    text_print(stdout, foreign->formats);
    putchar('\n');
    const int64_t *whole = report->passes.nodes[0].cost.figures;
    if (report->processes.count == 0 && whole[FIGURE_TOTAL_DUR] != QUERY_UNKNOWN) {
        report_label(console, "total");
        fputs(readable_duration(whole[FIGURE_TOTAL_DUR]).text, stdout);
        if (whole[FIGURE_ALLOC_BYTES] != QUERY_UNKNOWN)
            printf(", %s allocated", readable_size(whole[FIGURE_ALLOC_BYTES]).text);
        putchar('\n');
    }
    if (report->processes.count == 0) {
        print_cpu(report);
        print_samples(report);
    }
    if (foreign->clock_note) {
        report_label(console, "clock");
        puts(foreign->clock_note);
    }
}

static void print_diagnostic(const struct report *report, const struct diagnostic *diagnostic)
{
    console_style(&report->console, STYLE_ALERT);
    printf("%-*s", REPORT_LABEL_WIDTH, "warning");
    console_style(&report->console, STYLE_PLAIN);
    if (diagnostic->path && (int64_t)report->processes.count + report->foreign.count > 1) {
        text_print(stdout, diagnostic->path);
        fputs(": ", stdout);
    }
    text_print(stdout, diagnostic->message);
    const int64_t others = diagnostic->file_count - 1;
    if (others > 0)
        printf(" (likewise %s more file%s)", readable_exact(others).text, plural(others));
    putchar('\n');
}

void report_header(const struct report *report)
{
    if (report->processes.count > 0) {
        const struct overview overview = survey(&report->processes);
        report_snapshots(report, true);
        print_command(report, &overview);
        print_time(report, &overview);
        report_windows(report);
        print_cpu(report);
        print_samples(report);
        print_unexplained(report);
        print_allocations(report, &overview);
        print_live(report);
        print_resident(report, &overview);
        report_life(report);
        print_ending(report, &overview);
        report_snapshots(report, false);
    }
    if (report->foreign.count > 0 && !report->foreign.are_joined)
        print_foreign(report);
    /* On a terminal the same warnings stand just above; a saved report must carry its own. */
    if (!report->console.is_markdown && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
        return;
    for (size_t i = 0; i < report->diagnostics.count; i++)
        print_diagnostic(report, &report->diagnostics.items[i]);
}
