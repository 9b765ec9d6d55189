/* `passtrace report --build`: where the time of a whole build went. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    DEFAULT_LIMIT = 10,
    CHAINS_SHOWN = 5,
    COMMANDS_SHOWN = 5, /* in the plain report */
    CHART_WIDTH = 60,
    CHART_STEPS = 8,
};

static void print_tail(const struct console *console, int column, const char *text)
{
    console_path(console, (size_t)column, text);
    putchar('\n');
}

static void print_series(const struct console *console, const char *label, struct readable peak,
                         const struct build_series *series, bool of_highest)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const signs[] = {" ", ".", ".", ":", ":", "+", "+", "#", "#"};
    const size_t used = (size_t)printf("%-7s%9s |", label, peak.text) + 1;
    const size_t count = console->width < used + CHART_WIDTH && console->width > used
                             ? console->width - used
                             : CHART_WIDTH;
    int heights[CHART_WIDTH];
    build_series_heights(series, of_highest, CHART_STEPS, heights, count);
    for (size_t i = 0; i < count; i++)
        fputs((console->utf8 ? blocks : signs)[heights[i]], stdout);
    puts("|");
}

static void print_shape(const struct console *console, const struct build *build)
{
    const struct build_shape *shape = &build->shape;
    char *sentence = build_shape_sentence(build);
    puts(sentence);
    free(sentence);
    print_series(console, "jobs", readable_exact(shape->jobs.peak), &shape->jobs, false);
    if (shape->memory.peak > 0)
        print_series(console, "memory", readable_size(shape->memory.peak), &shape->memory, true);
}

static void print_totals(const struct build *build)
{
    const struct build_ranking *totals = &build->sections[BUILD_TOTAL];
    const struct build_row *front = &totals->rows.items[0];
    const struct build_row *back = &totals->rows.items[1];
    const int64_t whole = figure_add(front->total_dur, back->total_dur);
    char *sentence = build_total_sentence(build);
    puts(sentence);
    free(sentence);
    printf("%8s %6s  front end: parsing and templates\n", readable_duration(front->total_dur).text,
           readable_share(front->total_dur, whole).text);
    printf("%8s %6s  back end: optimisation and code generation\n",
           readable_duration(back->total_dur).text, readable_share(back->total_dur, whole).text);
}

static bool is_of_commands(enum build_section which)
{
    return which == BUILD_COMMAND || which == BUILD_LARGEST;
}

static void print_heading(const struct console *console, const struct build *build,
                          enum build_section which)
{
    const struct build_list *list = &build_lists[which];
    console_heading(console);
    fputs(list->title, stdout);
    if (which == BUILD_CRITICAL)
        printf(", %s: %s in %s job%s", build_chain_origin(build),
               readable_duration(build->chain_dur).text, readable_exact(build->chain_count).text,
               plural(build->chain_count));
    if (which == BUILD_PEAK && build->shape.memory.peak > 0)
        printf(": %s, without shared files", readable_size(build->shape.memory.peak).text);
    putchar('\n');
    console_heading(console);
    if (list->by_allocation)
        console_figure(console, 8, "alloc");
    console_figure(console, 8, which == BUILD_PEAK ? "memory" : "total");
    if (is_of_commands(which)) {
        console_figure(console, 8, "cpu");
        console_figure(console, 8, "runnable");
        console_figure(console, 8, "resident");
    }
    if (build->sections[which].rows.items[0].start != QUERY_UNKNOWN)
        console_figure(console, 8, "start");
    if (list->counted) {
        console_figure(console, 6, list->counted);
        console_figure(console, 8, "mean");
    }
    fputs(list->named, stdout);
}

static int print_figures(const struct console *console, const struct build_row *row,
                         enum build_section which)
{
    int column = 0;
    if (build_lists[which].by_allocation)
        column += console_figure(console, 8, readable_size(row->alloc_bytes).text);
    column += console_figure(console, 8,
                             which == BUILD_PEAK ? readable_size(row->resident).text
                                                 : readable_duration(row->total_dur).text);
    if (is_of_commands(which)) {
        column += console_figure(console, 8, readable_duration(row->cpu_dur).text);
        column += console_figure(console, 8, readable_duration(row->runnable_dur).text);
        column += console_figure(console, 8, readable_size(row->resident).text);
    }
    if (row->start != QUERY_UNKNOWN)
        column += console_figure(console, 8, readable_duration(row->start).text);
    if (row->count != QUERY_UNKNOWN) {
        column += console_figure(console, 6, readable_count(row->count).text);
        column += console_figure(console, 8, readable_duration(row->total_dur / row->count).text);
    }
    return column;
}

/* Prints a header's chains, which begin at `next`, and returns where the next header's do. */
static size_t print_chains(const struct console *console, const struct build_ranking *chains,
                           size_t next, const char *header, bool all)
{
    int64_t hidden = 0;
    for (size_t shown = 0;
         next < chains->rows.count && strcmp(chains->rows.items[next].name, header) == 0; next++) {
        const struct build_row *chain = &chains->rows.items[next];
        if (!all && shown++ >= CHAINS_SHOWN) {
            hidden++;
            continue;
        }
        console_style(console, STYLE_FAINT);
        int column = console_figure(console, 8, "");
        column += console_figure(console, 6, readable_count(chain->count).text);
        column += console_figure(console, 8, "");
        column +=
            printf("%s%s", console->is_markdown ? "" : "  ", chain->via ? "via " : "directly");
        print_tail(console, column, chain->via ? chain->via : "");
        console_style(console, STYLE_PLAIN);
    }
    if (hidden > 0)
        console_note(console, "%30s(%s more chain%s)", "", readable_exact(hidden).text,
                     plural(hidden));
    return next;
}

static void print_pass(const struct console *console, int column, const struct build_row *pass)
{
    if (pass->via) {
        const size_t after = console_text(console, (size_t)column, pass->name);
        const bool fits = !console->cuts || after + text_width(pass->via) + 6 <= console->width;
        if (fits) {
            fputs(" (in ", stdout);
            text_print(stdout, pass->via);
            putchar(')');
        }
        putchar('\n');
    } else {
        console_name(console, (size_t)column, pass->name, NULL);
    }
    console_style(console, STYLE_FAINT);
    print_tail(console,
               printf("%*s  worst: %s, ", column, "", readable_duration(pass->file_dur).text),
               pass->file);
    console_style(console, STYLE_PLAIN);
}

/* The name leaves up to a third of the line to the end of its file. */
static void print_function(const struct console *console, int column, const struct build_row *row)
{
    struct console narrower = *console;
    narrower.width -= MIN(text_width(row->file) + 2, console->width / 3);
    const size_t after = console_text(&narrower, (size_t)column, row->name);
    fputs("  ", stdout);
    print_tail(console, (int)after + 2, row->file);
}

static void print_section(const struct console *console, const struct build *build,
                          enum build_section which, bool all)
{
    const struct build_list *section = &build_lists[which];
    const struct build_ranking *ranking = &build->sections[which];
    print_heading(console, build, which);
    console_style(console, STYLE_PLAIN);
    putchar('\n');

    size_t next_chain = 0;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct build_row *row = &ranking->rows.items[i];
        const int column = print_figures(console, row, which);
        if (which == BUILD_PASS)
            print_pass(console, column, row);
        else if (section->names_are_paths)
            print_tail(console, column, row->name);
        else if (row->file)
            print_function(console, column, row);
        else
            console_name(console, (size_t)column, row->name, NULL);
        if (which == BUILD_HEADER)
            next_chain =
                print_chains(console, &build->sections[BUILD_CHAIN], next_chain, row->name, all);
    }
}

static void print_page(const struct console *console, const struct build *build, int64_t limit)
{
    bool printed = build->shape.wall_dur > 0;
    bool has_more = false;
    if (printed)
        print_shape(console, build);
    if (build->sections[BUILD_TOTAL].rows.count > 0) {
        if (printed)
            putchar('\n');
        print_totals(build);
        printed = true;
    }
    for (int which = 0; which < BUILD_SECTIONS; which++) {
        if (!build_lists[which].title || build->sections[which].rows.count == 0)
            continue;
        if (printed)
            putchar('\n');
        print_section(console, build, (enum build_section)which, limit == 0);
        printed = true;
        has_more |= build->sections[which].has_more;
    }
    if (has_more)
        console_note(console, "\nEach list stops at %s: --limit 0 shows every row.",
                     readable_exact(limit).text);
    if (build->sections[BUILD_COMMAND].rows.count > 0 &&
        build->sections[BUILD_TOTAL].rows.count == 0)
        console_note(console,
                     "\nAfter `record --passes`, `report` and `top` show the compilers' passes.");
    if (!printed)
        puts("The input has no clang trace, no passes, no ninja log and no recorded build.\n"
             "`passtrace top --by detail` ranks any spans by what they ran on.");
}

static void print_rows(const struct build *build, enum table_format format)
{
    static const char *const columns[] = {"section", "name",         "via",      "file",
                                          "count",   "total_dur",    "file_dur", "start",
                                          "cpu_dur", "runnable_dur", "resident", "alloc_bytes"};
    struct table *table = table_begin(stdout, format, columns, COUNT_OF(columns));
    for (int which = 0; which < BUILD_SECTIONS; which++) {
        for (size_t i = 0; i < build->sections[which].rows.count; i++) {
            const struct build_row *row = &build->sections[which].rows.items[i];
            table_text(table, build_lists[which].word);
            table_text(table, row->name);
            table_text(table, row->via);
            table_text(table, row->file);
            table_figure(table, row->count);
            table_figure(table, row->total_dur);
            table_figure(table, row->file_dur);
            table_figure(table, row->start);
            table_figure(table, row->cpu_dur);
            table_figure(table, row->runnable_dur);
            table_figure(table, row->resident);
            table_figure(table, row->alloc_bytes);
        }
    }
    table_end(table);
}

bool report_commands(sqlite3 *db, const struct report *report, struct error *error)
{
    const struct build_request request = {.limit = report->all ? 0 : COMMANDS_SHOWN};
    struct build build = {0};
    const bool loaded = build_load_section(db, BUILD_COMMAND, request, &build, error);
    if (loaded && build.sections[BUILD_COMMAND].rows.count > 1) {
        putchar('\n');
        print_section(&report->console, &build, BUILD_COMMAND, false);
        console_note(&report->console, "--build shows what bounds the build, and its memory.");
    }
    build_free(&build);
    return loaded;
}

bool report_build(sqlite3 *db, const struct console *console, enum table_format format,
                  struct build_request request, struct error *error)
{
    if (request.limit < 0)
        request.limit = format == TABLE_ALIGNED ? DEFAULT_LIMIT : 0;
    struct build build;
    const bool loaded = build_load(db, request, &build, error);
    if (loaded && format == TABLE_ALIGNED)
        print_page(console, &build, request.limit);
    else if (loaded)
        print_rows(&build, format);
    build_free(&build);
    return loaded;
}
