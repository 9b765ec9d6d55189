/* The top of the page: what ran, its main figures, and what to know before trusting them. */
#include "analyzer/export/html/page.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/moment.h"
#include "analyzer/query/banner.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/ending.h"
#include "analyzer/query/memory/last_state.h"
#include "analyzer/query/overview.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/snapshots.h"
#include "analyzer/query/windows.h"

#include <string.h>
#include <sys/param.h>

enum {
    NOTICES_OF_A_KIND = 5,
    OUTLINE_BYTES = 12000, /* under each heading */
};

struct summary {
    process_list processes;
    struct time_facts time;
    struct holding heap;
    struct banner banner, base_banner;
    struct snapshots snapshots;
    known_windows windows;
    overview outline;
    int64_t runs;
};

static void put_total(struct page *page, size_t *count, const char *label, enum figure_unit unit,
                      int64_t figure)
{
    if (figure <= 0)
        return;
    page_begin_item(page, count);
    fprintf(page->out, "\"%s\",\"%s\"", label, page_unit(unit));
    page_add_figure(page, figure);
    putc(']', page->out);
}

static void put_totals(struct page *page, const struct summary *summary, const struct build *build)
{
    int64_t longest = 0;
    int64_t resident = 0;
    int64_t allocated = 0;
    int64_t threads = 0;
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct process *process = &summary->processes.items[i];
        longest = MAX(longest, process->dur);
        resident = MAX(resident, process->peak_resident);
        allocated = figure_add(allocated, process->alloc_bytes);
        threads = figure_add(threads, process->thread_count);
    }
    const int64_t processes = (int64_t)summary->processes.count;
    size_t count = 0;
    fputs("\"totals\":[", page->out);
    put_total(page, &count, processes > 1 ? "longest process" : "recorded for", UNIT_NANOSECONDS,
              longest);
    put_total(page, &count, "CPU time", UNIT_NANOSECONDS, summary->time.cpu_dur);
    put_total(page, &count, "allocated", UNIT_BYTES, allocated);
    put_total(page, &count, "peak heap", UNIT_BYTES, summary->heap.name ? summary->heap.bytes : 0);
    put_total(page, &count, "peak resident", UNIT_BYTES, resident);
    put_total(page, &count, "jobs", UNIT_COUNT, build->shape.job_count);
    put_total(page, &count, "processes", UNIT_COUNT, processes > 1 ? processes : 0);
    put_total(page, &count, "threads", UNIT_COUNT, processes == 1 && threads > 1 ? threads : 0);
    fputs("],\n", page->out);
}

/* Frees the text, which may be NULL. */
static void put_notice(struct page *page, size_t *count, const char *label, char *text)
{
    if (text != NULL && *text != '\0') {
        page_begin_item(page, count);
        fprintf(page->out, "\"%s\"", label);
        page_add_text(page, text);
        putc(']', page->out);
    }
    free(text);
}

static void put_rest(struct page *page, size_t *count, const char *label, size_t of_kind)
{
    if (of_kind > NOTICES_OF_A_KIND)
        put_notice(page, count, label, memory_format("and %zu more", of_kind - NOTICES_OF_A_KIND));
}

static void put_notices(struct page *page, const struct summary *summary, const struct build *build)
{
    const struct export_options *options = page->job->options;
    size_t count = 0;
    fputs("\"notices\":[", page->out);
    put_notice(page, &count, summary->banner.is_grave ? "warning" : "note",
               memory_format("%s", summary->banner.text));
    const struct process *first = summary->processes.items;
    if (summary->processes.count > 0 && first->exit_code > 0 && !ending_is_abrupt(first->ending))
        put_notice(page, &count, "warning",
                   memory_format("%s %s", first->name,
                                 ending_describe(first->ending, first->exit_code).text));
    if (summary->base_banner.is_grave)
        put_notice(page, &count, "warning",
                   memory_format("in the base, %s", summary->base_banner.text));
    if (summary->runs > 1)
        put_notice(
            page, &count, "runs",
            memory_format("%s are summed%s", readable_exact(summary->runs).text,
                          options->base ? ", except where they are compared with the base" : ""));
    if (options->selection != NULL)
        put_notice(page, &count, "selection", memory_format("%s", options->selection));
    for (size_t i = 0; i < MIN(summary->snapshots.saved.count, NOTICES_OF_A_KIND); i++) {
        const struct snapshot_row *row = &summary->snapshots.saved.items[i];
        put_notice(page, &count, row->is_input ? "trigger" : "snapshot",
                   memory_format("%s, at %s", row->reason, readable_moment(row->wall_time).text));
    }
    put_rest(page, &count, "snapshot", summary->snapshots.saved.count);
    for (size_t i = 0; i < MIN(summary->windows.count, NOTICES_OF_A_KIND); i++) {
        const struct known_window *window = &summary->windows.items[i];
        const bool has_clock = window->wall_time != QUERY_UNKNOWN;
        put_notice(
            page, &count, "window",
            memory_format("the figures cover %s of %s%s%s", readable_duration(window->dur).text,
                          window->process, has_clock ? ", " : "",
                          has_clock ? moment_range_text(window->wall_time, window->dur).text : ""));
    }
    put_rest(page, &count, "window", summary->windows.count);
    put_notice(page, &count, "build", build_shape_sentence(build));
    const struct build_ranking *ends = &build->sections[BUILD_TOTAL];
    if (ends->rows.count == 2)
        put_notice(page, &count, "compiler",
                   memory_format("%s in the front end, %s in the back end",
                                 readable_duration(ends->rows.items[0].total_dur).text,
                                 readable_duration(ends->rows.items[1].total_dur).text));
    fputs("],\n", page->out);
}

/* Each heading has room of its own. A line keeps its number, for its children's sake. */
static void put_outline(struct page *page, const overview *lines)
{
    size_t count = 0;
    fputs("\"outline\":[", page->out);
    for (size_t i = 0; i < lines->count; i++) {
        const struct overview_line *line = &lines->items[i];
        if (line->parent == 0)
            page_allow(page, OUTLINE_BYTES);
        if (!page_has_room(page))
            continue;
        page_begin_item(page, &count);
        put_integer(page->out, (int64_t)i + 1);
        page_add_figure(page, line->parent);
        page_add_text(page, line->text);
        fprintf(page->out, ",%d,%d]", line->warns, line->is_minor);
    }
    fprintf(page->out, "],\"outlineLeft\":%zu,\n", lines->count - count);
}

static void put_heading(struct page *page, const struct summary *summary)
{
    const struct process *first = summary->processes.count ? summary->processes.items : NULL;
    const bool has_date = first != NULL && first->start_wall_time != QUERY_UNKNOWN;
    const struct export_options *options = page->job->options;
    fputs("\"heading\":[", page->out);
    page_put_text(page, first == NULL                       ? options->inputs_name
                        : first->cmdline && *first->cmdline ? first->cmdline
                                                            : first->name);
    page_add_text(page, has_date ? readable_date(first->start_wall_time).text : NULL);
    page_add_text(page, options->inputs_name);
    page_add_text(page, options->base_name);
    fputs("],\"version\":\"" PASSTRACE_VERSION "\",\n", page->out);
}

void page_put_summary(struct page *page, const struct build *build)
{
    struct summary summary = {0};
    sqlite3 *db = page->db;
    sqlite3 *base = page->job->options->base;
    struct error *error = &page->error;
    if (page_holds(page, processes_load(db, &summary.processes, error) &&
                             time_facts_load(db, &summary.time, error) &&
                             highest_heap_load(db, &summary.heap, error) &&
                             banner_load(db, &summary.banner, error) &&
                             (!base || banner_load(base, &summary.base_banner, error)) &&
                             snapshots_load(db, &summary.snapshots, error) &&
                             known_windows_load(db, &summary.windows, error) &&
                             overview_load(db, &summary.outline, error) &&
                             rows_each(db, "SELECT count(DISTINCT run) FROM input", row_take_number,
                                       &summary.runs, error))) {
        put_heading(page, &summary);
        put_totals(page, &summary, build);
        put_notices(page, &summary, build);
        put_outline(page, &summary.outline);
    }
    processes_free(&summary.processes);
    free(summary.heap.name);
    snapshots_free(&summary.snapshots);
    known_windows_free(&summary.windows);
    overview_free(&summary.outline);
}
