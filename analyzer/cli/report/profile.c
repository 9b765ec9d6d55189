/* The parts of `passtrace report` about passes, tasks, collections and heaps. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/spans/profile.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_HEAPS = 10,
    FEW_MEASURES = 3, /* more leave a narrow page no room for the bytes */
};

bool report_load_measured(sqlite3 *db, struct report *report, struct error *error)
{
    static const char *const names[] = {"cpu",      "idle", "gc",        "task-time",
                                        "task-cpu", "user", "task-alloc"};
    const size_t count = COUNT_OF(names) - (report->console.width >= GRID_WIDE + 20 ? 0 : 2);
    return call_tree_load_passes(db, &report->measured, error) &&
           counter_columns_of_passes(db, &report->measures, names, count, error) &&
           counter_columns_fill_tree(db, &report->measures, &report->measured, error) &&
           heap_peaks_load(db, &report->heap_peaks, error);
}

static void print_passes(const struct report *report)
{
    struct grid grid = {.console = &report->console,
                        .whole = report->measured.nodes[0].cost,
                        .counters = &report->measures};
    if (report->console.width >= GRID_WIDE || report->measures.shown.count <= FEW_MEASURES)
        grid_add(&grid, FIGURE_ALLOC_BYTES, NULL);
    grid_add(&grid, FIGURE_TOTAL_DUR, "wall");
    report_tree(report, &report->measured, &grid, "measured pass");
}

static void print_heap(const struct console *console, const struct heap_peak *peak, size_t width)
{
    int column = console_figure(console, 8, readable_size(peak->peak_bytes).text);
    column += console_figure(console, 8, readable_size(peak->end_bytes).text);
    column += console_word(console, (int)width, peak->heap);
    column += printf("%*s ", console->is_markdown ? 0 : 5,
                     readable_share(peak->owner_bytes, peak->peak_bytes).text);
    console_name(console, (size_t)column, peak->owner ? peak->owner : "(outside any span)", NULL);
}

static void print_heaps(const struct report *report)
{
    const heap_peak_list *peaks = &report->heap_peaks;
    const size_t count = report->all || peaks->count <= MAX_HEAPS ? peaks->count : MAX_HEAPS;
    size_t width = strlen("heap");
    for (size_t i = 0; i < count; i++)
        if (text_width(peaks->items[i].heap) > width)
            width = text_width(peaks->items[i].heap);
    if (report->console.cuts && width > REPORT_HEAP_WIDTH)
        width = REPORT_HEAP_WIDTH;
    putchar('\n');
    console_heading(&report->console);
    console_figure(&report->console, 8, "peak");
    console_figure(&report->console, 8, measures[FIGURE_LEAKED_BYTES].name);
    console_word(&report->console, (int)width, "heap");
    fputs("most of the peak", stdout);
    console_style(&report->console, STYLE_PLAIN);
    putchar('\n');
    for (size_t i = 0; i < count; i++)
        print_heap(&report->console, &peaks->items[i], width);
    if (count < peaks->count)
        console_note(&report->console, "%zu more: --all shows every heap.", peaks->count - count);
}

void report_measured(const struct report *report)
{
    const bool has_passes = report->measured.count > 1;
    const heap_peak_list *peaks = &report->heap_peaks;
    /* With nothing but time and bytes, another tool's passes would repeat the tree above. */
    if (has_passes && (report->processes.count > 0 || report->measures.shown.count > 0))
        print_passes(report);
    /* The header has the peak of a lone malloc. */
    if (peaks->count > 1 ||
        (peaks->count == 1 && (has_passes || strcmp(peaks->items[0].heap, "malloc") != 0)))
        print_heaps(report);
}

struct printer {
    unsigned columns;
    size_t printed;
};

static void print_profile(void *context, const struct profile *profile)
{
    struct printer *printer = context;
    if (profile->process_count > 1) {
        fputs(printer->printed > 0 ? "\n" : "", stdout);
        text_print(stdout, profile->program);
        if (profile->pid != QUERY_UNKNOWN)
            printf(" (pid %" PRId64 ")", profile->pid);
        puts(":");
    }
    profile_print(profile, printer->columns, stdout);
    printer->printed++;
}

bool report_profiles(sqlite3 *db, unsigned columns, struct error *error)
{
    struct printer printer = {.columns = columns};
    const bool loaded = profiles_each(db, print_profile, &printer, error);
    if (loaded && printer.printed == 0)
        command_say("the input has no passes; without --columns, report shows its spans");
    return loaded;
}

static void print_entry(void *table, const struct stream_entry *entry)
{
    for (size_t i = 0; i < COUNT_OF(entry->texts); i++)
        table_text(table, entry->texts[i]);
    for (size_t i = 0; i < COUNT_OF(entry->numbers); i++)
        table_figure(table, entry->numbers[i]);
}

bool report_stream(sqlite3 *db, enum table_format format, struct error *error)
{
    struct table *table = table_begin(stdout, format, stream_columns, STREAM_COLUMNS);
    const bool loaded = stream_each(db, print_entry, table, error);
    table_end(table);
    return loaded;
}
