#include "analyzer/cli/code_table.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/model/heap_names.h"

#include <string.h>

enum {
    REPORT_ROWS = 5,
    FIGURE_WIDTH = READABLE_WIDTH + 1, /* with an estimate's mark */
    SHARE_WIDTH = 6,
};

#define ESTIMATE_NOTE "Allocation figures are estimates from samples."
#define MAPPED_HINT "Mapped memory: passtrace top --by function --heap " MAPPED_HEAP "."
#define STACKS_HINT "to see which functions allocate, run: passtrace record --alloc stacks -- CMD"

struct page {
    const struct console *console;
    const struct code_request *request;
    const struct allocation_facts *facts;
    enum code_figure columns[CODE_FIGURES];
    size_t column_count;
};

bool code_sort_parse(const char *word, enum code_figure *sort)
{
    for (int figure = 0; figure < CODE_FIGURES; figure++) {
        if (strcmp(word, code_figure_infos[figure].heading) == 0) {
            *sort = (enum code_figure)figure;
            return true;
        }
    }
    return false;
}

static const char *heading_of(const struct page *page, enum code_figure figure)
{
    if (figure == CODE_LEAKED_COUNT && (page->facts->died || page->facts->unended))
        return "live blocks";
    return figure == CODE_LEAKED_BYTES ? allocation_end_word(page->facts)
                                       : code_figure_infos[figure].heading;
}

static int width_of(const struct page *page, enum code_figure figure)
{
    const int heading = (int)strlen(heading_of(page, figure));
    return heading > FIGURE_WIDTH ? heading : FIGURE_WIDTH;
}

static void choose_columns(struct page *page)
{
    static const enum code_figure by_importance[] = {CODE_SELF_BYTES,   CODE_SELF_COUNT,
                                                     CODE_LEAKED_BYTES, CODE_PEAK_BYTES,
                                                     CODE_SHORT_LIVED,  CODE_BYTES};
    const size_t room = page->console->width >= GRID_WIDE + 20 ? COUNT_OF(by_importance)
                        : page->console->width >= GRID_WIDE    ? 4
                                                               : 3;
    page->columns[page->column_count++] = page->request->sort;
    for (size_t index = 0; page->column_count < room; index++)
        if (by_importance[index] != page->request->sort)
            page->columns[page->column_count++] = by_importance[index];
}

/* "file:line" or "file"; NULL if unknown. The caller frees it. */
static char *source_of(const struct code_location *location, bool whole_path)
{
    if (location->file == NULL)
        return NULL;
    const char *file = whole_path ? location->file : basename(location->file);
    return location->line > 0 ? memory_format("%s:%jd", file, (intmax_t)location->line)
                              : memory_format("%s", file);
}

static void print_location(const struct page *page, size_t column,
                           const struct code_location *location, const char *heap)
{
    char *source = source_of(location, false);
    const bool names_heap = heap != NULL && strcmp(heap, "malloc") != 0;
    char *detail =
        memory_format("%s%s%s%s", source ? source : "", location->inlined ? " (inlined)" : "",
                      !names_heap ? ""
                      : source    ? " in heap "
                                  : "in heap ",
                      names_heap ? heap : "");
    console_name(page->console, column, location->function, *detail ? detail : NULL);
    free(detail);
    free(source);
}

static void print_entry(const struct page *page, const struct code_entry *entry, int64_t whole)
{
    int column = 0;
    for (size_t index = 0; index < page->column_count; index++) {
        const enum code_figure figure = page->columns[index];
        const int64_t value = entry->figures[figure];
        char *text = memory_format("%s%s", entry->estimated && value > 0 ? "~" : "",
                                   readable_in(code_figure_infos[figure].unit, value).text);
        column += printf("%*s  ", width_of(page, figure), text);
        free(text);
        if (index == 0)
            column += printf("%*s  ", SHARE_WIDTH, readable_share(value, whole).text);
    }
    print_location(page, (size_t)column, &entry->frames.items[0], entry->heap);
    for (size_t depth = 1; depth < entry->frames.count; depth++)
        print_location(page, (size_t)printf("%*s", column + 2, ""), &entry->frames.items[depth],
                       NULL);
}

static void print_page(struct page page, const struct code_ranking *ranking)
{
    static const char *const keys[] = {"function", "line", "stack"};
    choose_columns(&page);
    console_style(page.console, STYLE_HEADING);
    for (size_t index = 0; index < page.column_count; index++) {
        printf("%*s  ", width_of(&page, page.columns[index]),
               heading_of(&page, page.columns[index]));
        if (index == 0)
            printf("%*s  ", SHARE_WIDTH, "share");
    }
    fputs(keys[page.request->by], stdout);
    console_style(page.console, STYLE_PLAIN);
    putchar('\n');
    for (size_t index = 0; index < ranking->rows.count; index++)
        print_entry(&page, &ranking->rows.items[index], ranking->whole[page.request->sort]);
}

static void table_stack(struct table *table, const code_locations *frames)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (size_t depth = 0; depth < frames->count; depth++) {
        char *source = source_of(&frames->items[depth], true);
        sqlite3_str_appendf(text, "%s%s%s%s", depth > 0 ? "\n" : "", frames->items[depth].function,
                            source ? " at " : "", source ? source : "");
        free(source);
    }
    table_text(table, sqlite3_str_value(text));
    sqlite3_free(sqlite3_str_finish(text));
}

static void print_rows(const struct code_ranking *ranking, bool stacks, enum table_format format)
{
    enum {
        LEADING = 5
    };
    const char *columns[LEADING + CODE_FIGURES + 1] = {"function", "file", "line", "heap",
                                                       "estimated"};
    for (int figure = 0; figure < CODE_FIGURES; figure++)
        columns[LEADING + figure] = code_figure_infos[figure].column;
    columns[LEADING + CODE_FIGURES] = "stack";
    struct table *table = table_begin(stdout, format, columns, COUNT_OF(columns) - !stacks);
    for (size_t index = 0; index < ranking->rows.count; index++) {
        const struct code_entry *entry = &ranking->rows.items[index];
        table_text(table, entry->frames.items[0].function);
        table_text(table, entry->frames.items[0].file);
        table_figure(table, entry->frames.items[0].line);
        table_text(table, entry->heap);
        table_integer(table, entry->estimated);
        for (int figure = 0; figure < CODE_FIGURES; figure++)
            table_figure(table, entry->figures[figure]);
        if (stacks)
            table_stack(table, &entry->frames);
    }
    table_end(table);
}

bool code_table_print(sqlite3 *db, struct code_request request, bool sort_is_given,
                      enum table_format format, struct error *error)
{
    const struct console console = console_detect();
    struct allocation_facts facts = {0};
    if (!allocation_facts_load(db, &facts, error))
        return false;
    /* A leak may have killed it, and may be older than the events that were kept. */
    const bool sorts_by_death = facts.died && !sort_is_given;
    if (sorts_by_death)
        request.sort = CODE_LEAKED_BYTES;
    struct code_ranking ranking;
    const bool loaded = code_ranking_load(db, &request, &ranking, error);
    if (loaded && format != TABLE_ALIGNED) {
        print_rows(&ranking, request.by == CODE_BY_STACK, format);
    } else if (loaded && ranking.rows.count == 0 && request.heap != NULL) {
        puts("No heap of that name has stacks; to list those that do, run: passtrace sql INPUT "
             "'SELECT DISTINCT heap FROM function_alloc'");
    } else if (loaded && ranking.rows.count == 0) {
        puts("No allocation has a stack; " STACKS_HINT);
    } else if (loaded) {
        print_page((struct page){.console = &console, .request = &request, .facts = &facts},
                   &ranking);
        const int64_t hidden = ranking.unlimited_count - (int64_t)ranking.rows.count;
        if (hidden > 0)
            console_note(&console, "%s more row%s: --limit 0 shows every row.",
                         readable_exact(hidden).text, plural(hidden));
        if (sorts_by_death)
            console_note(&console, "Sorted by live at death, as a process died: see also "
                                   "--sort self-alloc.");
        if (facts.estimated)
            console_note(&console, "~ marks an estimate from samples.");
    }
    if (loaded && format == TABLE_ALIGNED && facts.mapped && request.heap == NULL)
        console_note(&console, MAPPED_HINT);
    code_ranking_free(&ranking);
    return loaded;
}

/* Gives the number of rows, or -1 on an error. */
static int report_ranking(sqlite3 *db, struct page page, enum code_figure sort, const char *heap,
                          struct error *error)
{
    const struct code_request request = {CODE_BY_FUNCTION, sort, REPORT_ROWS, false, heap};
    struct code_ranking ranking;
    const int rows =
        code_ranking_load(db, &request, &ranking, error) ? (int)ranking.rows.count : -1;
    page.request = &request;
    if (rows > 0) {
        putchar('\n');
        print_page(page, &ranking);
    }
    code_ranking_free(&ranking);
    return rows;
}

bool code_table_report(sqlite3 *db, const struct console *console, struct error *error)
{
    struct allocation_facts facts = {0};
    if (!allocation_facts_load(db, &facts, error))
        return false;
    const struct page page = {.console = console, .facts = &facts};
    if (facts.died && report_ranking(db, page, CODE_LEAKED_BYTES, NULL, error) < 0)
        return false;
    const int rows = report_ranking(db, page, CODE_SELF_BYTES, NULL, error);
    if (rows > 0) {
        console_note(console, "More: passtrace top --by function, line or stack.");
    } else if (rows == 0 && facts.recorded) {
        putchar('\n');
        console_note(console, "No stacks: 'record --alloc stacks' shows which functions allocate.");
    }
    if (facts.estimated)
        console_note(console, ESTIMATE_NOTE);
    if (rows < 0)
        return false;
    const int mapping_rows = report_ranking(db, page, CODE_PEAK_BYTES, MAPPED_HEAP, error);
    if (mapping_rows > 0)
        console_note(console, MAPPED_HINT);
    return mapping_rows >= 0;
}

bool code_table_note_estimates(sqlite3 *db, const struct console *console, struct error *error)
{
    struct allocation_facts facts = {0};
    if (!allocation_facts_load(db, &facts, error))
        return false;
    if (facts.estimated)
        console_note(console, ESTIMATE_NOTE);
    return true;
}
