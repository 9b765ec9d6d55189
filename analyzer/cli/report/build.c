/* `passtrace report --build`: where the time of a whole build went. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/spans/build.h"

#include <string.h>

enum {
    DEFAULT_LIMIT = 10,
    CHAINS_SHOWN = 5,
};

static const struct section {
    const char *word; /* in CSV and JSON */
    const char *title;
    const char *counted; /* the heading of `count`; NULL if it has none */
    const char *named;
    bool names_are_paths;
} sections[BUILD_SECTIONS] = {
    [BUILD_TOTAL] = {"total", NULL, NULL, NULL, false},
    [BUILD_FRONTEND] = {"frontend", "Slowest files in the front end", NULL, "file", true},
    [BUILD_BACKEND] = {"backend", "Slowest files in the back end", NULL, "file", true},
    [BUILD_HEADER] = {"header", "Costliest headers", "times", "header", true},
    [BUILD_CHAIN] = {"chain", NULL, NULL, NULL, false},
    [BUILD_TEMPLATE] = {"template", "Costliest templates", "times", "template", false},
    [BUILD_TEMPLATE_SET] = {"template_set", "Costliest templates, whatever their arguments",
                            "times", "template", false},
    [BUILD_FUNCTION] = {"function", "Slowest functions to optimise", NULL, "function and file",
                        false},
    [BUILD_FUNCTION_SET] = {"function_set", "Slowest functions, whatever their template arguments",
                            "copies", "function", false},
    [BUILD_PASS] = {"pass", "Passes over all files", "files", "pass", false},
    [BUILD_JOB] = {"job", "Slowest jobs", NULL, "output", true},
};

/* Where a line is too long, its start gives way: the end of a path or a chain says most. */
static void print_tail(const struct console *console, int column, const char *text)
{
    static const char cut[] = "...";
    const size_t room = console->width > (size_t)column ? console->width - (size_t)column : 0;
    if (console->cuts && room > sizeof cut && text_width(text) > room) {
        const size_t size = strlen(text);
        const size_t kept = room - strlen(cut);
        text += size > kept ? size - kept : 0;
        while ((*text & 0xc0) == 0x80 || text_width(text) > kept)
            text++;
        column += printf("%s", cut);
    }
    console_name(console, (size_t)column, text, NULL);
}

static void print_totals(const struct build_ranking *totals)
{
    const struct build_row *front = &totals->rows.items[0];
    const struct build_row *back = &totals->rows.items[1];
    const int64_t whole = figure_add(front->total_dur, back->total_dur);
    printf("%s file%s compiled in %s\n", readable_exact(front->count).text, plural(front->count),
           readable_duration(whole).text);
    printf("%8s %6s  front end: parsing and templates\n", readable_duration(front->total_dur).text,
           readable_share(front->total_dur, whole).text);
    printf("%8s %6s  back end: optimisation and code generation\n",
           readable_duration(back->total_dur).text, readable_share(back->total_dur, whole).text);
}

static int print_figures(const struct build_row *row)
{
    int column = printf("%8s  ", readable_duration(row->total_dur).text);
    if (row->count != QUERY_UNKNOWN)
        column += printf("%6s  %8s  ", readable_count(row->count).text,
                         readable_duration(row->total_dur / row->count).text);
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
        const int column = printf("%16s%14s%s", readable_count(chain->count).text, "",
                                  chain->via ? "via " : "directly");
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

static void print_section(const struct console *console, const struct build *build,
                          enum build_section which, bool all)
{
    const struct section *section = &sections[which];
    const struct build_ranking *ranking = &build->sections[which];
    console_style(console, STYLE_HEADING);
    printf("%s\n%8s  ", section->title, "total");
    if (section->counted)
        printf("%6s  %8s  ", section->counted, "mean");
    fputs(section->named, stdout);
    console_style(console, STYLE_PLAIN);
    putchar('\n');

    size_t next_chain = 0;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct build_row *row = &ranking->rows.items[i];
        const int column = print_figures(row);
        if (which == BUILD_PASS)
            print_pass(console, column, row);
        else if (section->names_are_paths)
            print_tail(console, column, row->name);
        else if (row->file && console->cuts && strrchr(row->file, '/'))
            console_name(console, (size_t)column, row->name, strrchr(row->file, '/') + 1);
        else
            console_name(console, (size_t)column, row->name, row->file);
        if (which == BUILD_HEADER)
            next_chain =
                print_chains(console, &build->sections[BUILD_CHAIN], next_chain, row->name, all);
    }
}

static void print_page(const struct console *console, const struct build *build, int64_t limit)
{
    bool printed = build->sections[BUILD_TOTAL].rows.count > 0;
    bool has_more = false;
    if (printed)
        print_totals(&build->sections[BUILD_TOTAL]);
    for (int which = 0; which < BUILD_SECTIONS; which++) {
        if (!sections[which].title || build->sections[which].rows.count == 0)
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
    if (!printed)
        puts("The input has no clang trace, no passes and no ninja log.\n"
             "`passtrace top --by detail` ranks any spans by what they ran on.");
}

static void print_rows(const struct build *build, enum table_format format)
{
    static const char *const columns[] = {"section", "name",      "via",     "file",
                                          "count",   "total_dur", "file_dur"};
    struct table *table = table_begin(stdout, format, columns, COUNT_OF(columns));
    for (int which = 0; which < BUILD_SECTIONS; which++) {
        for (size_t i = 0; i < build->sections[which].rows.count; i++) {
            const struct build_row *row = &build->sections[which].rows.items[i];
            table_text(table, sections[which].word);
            table_text(table, row->name);
            table_text(table, row->via);
            table_text(table, row->file);
            table_figure(table, row->count);
            table_figure(table, row->total_dur);
            table_figure(table, row->file_dur);
        }
    }
    table_end(table);
}

bool report_build(sqlite3 *db, const struct console *console, enum table_format format,
                  int64_t limit, struct error *error)
{
    if (limit < 0)
        limit = format == TABLE_ALIGNED ? DEFAULT_LIMIT : 0;
    struct build build;
    const bool loaded = build_load(db, limit, &build, error);
    if (loaded && format == TABLE_ALIGNED)
        print_page(console, &build, limit);
    else if (loaded)
        print_rows(&build, format);
    build_free(&build);
    return loaded;
}
