#include "analyzer/cli/code_table.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/shell.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/model/selection.h"
#include "analyzer/query/given.h"

#include <string.h>

enum {
    REPORT_ROWS = 5,
    REPORT_TIME_ROWS = 10,
    MANY_UNNAMED = 20,                 /* 1/20 of the samples */
    FIGURE_WIDTH = READABLE_WIDTH + 1, /* with an estimate's mark */
    SHARE_WIDTH = 6,
};

#define ESTIMATE_NOTE "Allocation figures are estimates from samples."
#define MAPPED_HINT "Mapped memory: passtrace top --by function --heap " MAPPED_HEAP "."

struct page {
    const struct console *console;
    const struct code_request *request;
    const struct measure *columns[MOST_MEASURES];
    size_t column_count;
};

static int width_of(const struct measure *measure)
{
    const int heading = (int)strlen(measure->name);
    return heading > FIGURE_WIDTH ? heading : FIGURE_WIDTH;
}

/* Its two forms, and on a wide page the others that the rows have. */
static void choose_time_columns(struct page *page, const struct code_ranking *ranking)
{
    const struct measure *sort = page->request->sort;
    page->columns[page->column_count++] = sort;
    if (page->request->by == BY_STACK)
        return;
    page->columns[page->column_count++] = sort->self_of ? measure_total(sort) : measure_self(sort);
    for (const char *const *name = sort->weights->columns;
         *name && !page->console->is_brief && page->console->width >= GRID_WIDE + 20; name++) {
        const struct measure *other = measure_find(*name, BY_FUNCTION);
        if (!other->self_of && other != measure_total(sort) &&
            ranking->whole[measure_figure(other)] > 0)
            page->columns[page->column_count++] = other;
    }
}

static void choose_columns(struct page *page)
{
    const struct measure *sort = page->request->sort;
    const size_t width = page->console->width;
    const size_t room = width >= GRID_WIDE + 20 ? 6 : width >= GRID_WIDE ? 4 : 3;
    page->columns[page->column_count++] = sort;
    if (sort->is_signed)
        page->columns[page->column_count++] = &measures[FIGURE_LIVE_BYTES];
    for (const char *const *name = sort->weights->columns; *name && page->column_count < room;
         name++)
        if (strcmp(*name, sort->name) != 0)
            page->columns[page->column_count++] = measure_find(*name, BY_FUNCTION);
}

static void print_location(const struct page *page, size_t column,
                           const struct code_location *location, const struct code_entry *entry)
{
    /* The span says more than the file. */
    char *source = entry && entry->span_name ? NULL : code_location_source(location, false);
    /* In a ranking of functions, a name is never cut to make room for its file. */
    const bool crowds =
        source && page->request->by == BY_FUNCTION && page->console->cuts &&
        column + text_width(location->function) + 2 + text_width(source) > page->console->width;
    const char *const parts[][2] = {
        {"", crowds ? NULL : source},
        {"", location->inlined ? "(inlined)" : NULL},
        {"in heap ", entry ? code_entry_heap(entry) : NULL},
        {"in ", entry ? entry->span_name : NULL},
        {"in ", entry ? entry->reason : NULL},
        {"", entry && entry->has_other_reasons ? "and others" : NULL},
    };
    sqlite3_str *detail = sqlite3_str_new(NULL);
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        if (parts[index][1] != NULL)
            sqlite3_str_appendf(detail, "%s%s%s", sqlite3_str_length(detail) > 0 ? " " : "",
                                parts[index][0], parts[index][1]);
    console_function(page->console, column, location->function, sqlite3_str_value(detail));
    sqlite3_free(sqlite3_str_finish(detail));
    free(source);
}

static void print_entry(const struct page *page, const struct code_entry *entry, int64_t whole)
{
    int column = 0;
    for (size_t index = 0; index < page->column_count; index++) {
        const struct measure *measure = page->columns[index];
        const int64_t value = entry->figures[measure_figure(measure)];
        char *text = memory_format(
            "%s%s", entry->estimated && value != 0 && value != QUERY_UNKNOWN ? "~" : "",
            readable_in(measure->unit, value).text);
        column += console_figure(page->console, width_of(measure), text);
        free(text);
        if (index == 0)
            column += console_figure(page->console, SHARE_WIDTH,
                                     readable_share(value < 0 ? QUERY_UNKNOWN : value, whole).text);
    }
    print_location(page, (size_t)column, &entry->frames.items[0], entry);
    for (size_t depth = 1; depth < entry->frames.count; depth++)
        print_location(page, (size_t)printf("%*s", column + 2, ""), &entry->frames.items[depth],
                       NULL);
}

static int64_t share_base(const struct code_ranking *ranking, const struct measure *measure)
{
    return measure->is_signed ? ranking->risen : ranking->whole[measure_figure(measure)];
}

static void print_page(struct page page, const struct code_ranking *ranking)
{
    if (page.request->sort->weights->has_heaps)
        choose_columns(&page);
    else
        choose_time_columns(&page, ranking);
    console_heading(page.console);
    for (size_t index = 0; index < page.column_count; index++) {
        console_figure(page.console, width_of(page.columns[index]), page.columns[index]->name);
        if (index == 0)
            console_figure(page.console, SHARE_WIDTH, "share");
    }
    fputs(row_key_names[page.request->by], stdout);
    console_style(page.console, STYLE_PLAIN);
    putchar('\n');
    for (size_t index = 0; index < ranking->rows.count; index++)
        print_entry(&page, &ranking->rows.items[index], share_base(ranking, page.request->sort));
}

static void table_stack(struct table *table, const code_locations *frames)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (size_t depth = 0; depth < frames->count; depth++) {
        char *source = code_location_source(&frames->items[depth], true);
        sqlite3_str_appendf(text, "%s%s%s%s", depth > 0 ? "\n" : "", frames->items[depth].function,
                            source ? " at " : "", source ? source : "");
        free(source);
    }
    table_text(table, sqlite3_str_value(text));
    sqlite3_free(sqlite3_str_finish(text));
}

/* The figures without callees come first. */
static void print_rows(const struct code_ranking *ranking, const struct code_request *request,
                       enum table_format format)
{
    enum {
        LEADING = 5
    };
    const char *columns[LEADING + MOST_MEASURES + 1] = {"function", "file", "line", "heap",
                                                        "estimated"};
    enum figure figures[MOST_MEASURES];
    size_t count = 0;
    for (int callees = 0; callees < 2; callees++) {
        for (const struct measure *each = NULL;
             (each = weights_next(request->sort->weights, each, true));) {
            if (measure_includes_callees(each) == callees) {
                columns[LEADING + count] = each->column;
                figures[count++] = measure_figure(each);
            }
        }
    }
    const bool stacks = request->by == BY_STACK;
    columns[LEADING + count] = "stack";
    struct table *table = table_begin(stdout, format, columns, LEADING + count + stacks);
    for (size_t index = 0; index < ranking->rows.count; index++) {
        const struct code_entry *entry = &ranking->rows.items[index];
        table_text(table, entry->frames.items[0].function);
        table_text(table, entry->frames.items[0].file);
        table_figure(table, entry->frames.items[0].line);
        table_text(table, entry->heap);
        table_integer(table, entry->estimated);
        for (size_t column = 0; column < count; column++)
            table_figure(table, entry->figures[figures[column]]);
        if (stacks)
            table_stack(table, &entry->frames);
    }
    table_end(table);
}

/* Such a function is often a wrapper, whose callers are the ones to know. */
static void hint_at_hiding(const struct page *page, const struct code_ranking *ranking)
{
    const struct measure *sort = page->request->sort;
    const struct code_entry *first = ranking->rows.items;
    const char *name = first->frames.items[0].function;
    const enum figure figure = measure_figure(sort);
    if (page->request->by != BY_FUNCTION || sort->unit != UNIT_BYTES || !ranking->has_callers ||
        first->figures[figure] <= share_base(ranking, sort) / 2 || strcmp(name, "(unknown)") == 0 ||
        strcmp(name, "main") == 0)
        return;
    const char *hidden = inputs_selection.of[SELECT_HIDE];
    char *escaped = selection_escaped(name);
    char *text = memory_format("%s%s%s", hidden ? hidden : "", hidden ? "|" : "", escaped);
    free(escaped);
    char *word = shell_join((const char *[]){text}, 1);
    console_note(page->console, "Most is in one function. To charge its callers: --hide %s", word);
    free(word);
    free(text);
}

static void note_leaks(const struct console *console, const struct allocation_facts *facts)
{
    if (allocation_end_caveat(facts))
        console_note(console, "As %s, leaked counts what it still held.",
                     allocation_end_caveat(facts));
}

static void note_growth(const struct console *console, const struct code_ranking *ranking,
                        const struct allocation_facts *facts)
{
    const int64_t net = ranking->whole[FIGURE_GROWTH_BYTES];
    console_note(console, "Net growth: %s%s. Shares are of the %s that grew.",
                 facts->estimated ? "about " : "", readable_size(net).text,
                 readable_size(ranking->risen).text);
}

/* Why a ranking by what was live has no rows. */
static bool explain_no_growth(sqlite3 *db, const struct measure *sort,
                              const struct allocation_facts *facts, struct error *error)
{
    bool is_given = false;
    if (!measure_is_given(db, sort, BY_FUNCTION, &is_given, error))
        return false;
    if (facts->has_unknown_edge || (facts->skips_time && sort->is_signed))
        printf("The %s of that time is not known.\n", sort->is_signed ? "growth" : "heap");
    else if (is_given)
        puts(sort->is_signed ? "Nothing grew or shrank." : "Nothing with a stack was live.");
    else
        printf("This input does not tell %s by code. It needs the traces of record --alloc stacks "
               "or sampled, or a database from import --allocations.\n",
               sort->name);
    return true;
}

static void note_time(const struct console *console, const struct time_facts *time,
                      bool with_recorder)
{
    if (with_recorder && time->recorder_dur > 0)
        console_note(console, "Not counted: %s in passtrace itself.",
                     readable_duration(time->recorder_dur).text);
    if (time->unnamed_samples > 0 && time->unnamed_samples >= time->samples / MANY_UNNAMED)
        console_note(console, "%s is generated code, which needs a map for its names: see %s.",
                     readable_share(time->unnamed_samples, time->samples).text, "docs/time.md");
}

/* Rows for programs keep the columns of allocations wherever the input has those. */
static bool choose_sort(sqlite3 *db, struct code_request *request, const struct measure *running,
                        const struct allocation_facts *facts, struct error *error)
{
    const struct measure *given = &measures[FIGURE_ALLOC_BYTES];
    if (!request->heap && !request->skip_standard && !measure_of_code(db, &given, error))
        return false;
    /* A leak may have killed it, and may be older than the events that were kept. */
    request->sort = facts->died && given->weights->has_heaps ? &measures[FIGURE_LEAKED_BYTES]
                                                             : measure_self(given);
    if (running && !request->heap && !request->skip_standard &&
        request->sort != &measures[FIGURE_LEAKED_BYTES])
        request->sort = running;
    return true;
}

bool code_table_print(sqlite3 *db, struct code_request request, enum table_format format,
                      struct error *error)
{
    const struct console console = console_detect();
    struct allocation_facts facts = {0};
    struct time_facts time;
    if (!allocation_facts_load(db, &facts, error) || !time_facts_load(db, &time, error))
        return false;
    request.omits_recorder = format == TABLE_ALIGNED;
    const bool sort_is_given = request.sort != NULL;
    if (!sort_is_given &&
        !choose_sort(db, &request, format == TABLE_ALIGNED ? time.running : NULL, &facts, error))
        return false;
    const struct weights *weights = request.sort->weights;
    const struct page page = {.console = &console, .request = &request};
    struct code_ranking ranking;
    bool loaded = code_ranking_load(db, &request, &ranking, error);
    const bool is_of_live = figure_counts_older_blocks(measure_figure(request.sort));
    if (loaded && format != TABLE_ALIGNED) {
        print_rows(&ranking, &request, format);
    } else if (loaded && ranking.rows.count == 0 && is_of_live && request.heap == NULL) {
        loaded = explain_no_growth(db, request.sort, &facts, error);
    } else if (loaded && ranking.rows.count == 0 && selection_is_set(&inputs_selection)) {
        printf("The selection holds no %s with a stack.\n", weights->subject);
    } else if (loaded && ranking.rows.count == 0 && request.heap != NULL) {
        puts("No heap of that name has stacks; to list those that do, run: passtrace sql INPUT "
             "'SELECT DISTINCT heap FROM function_alloc'");
    } else if (loaded && ranking.rows.count == 0 && !weights->has_heaps && time_facts_any(&time)) {
        printf("No function has any %s.\n", request.sort->name);
    } else if (loaded && ranking.rows.count == 0 && weights->recorded_by == NULL) {
        printf("No %s has a stack.\n", weights->subject);
    } else if (loaded && ranking.rows.count == 0) {
        printf("No %s has a stack; to see which functions cost most, run: passtrace record %s -- "
               "CMD\n",
               weights->subject, weights->recorded_by);
    } else if (loaded) {
        print_page(page, &ranking);
        console_note_more_rows(&console, ranking.unlimited_count - (int64_t)ranking.rows.count);
        hint_at_hiding(&page, &ranking);
        if (request.sort->is_signed)
            note_growth(&console, &ranking, &facts);
        else if (weights->has_heaps && !is_of_live)
            note_leaks(&console, &facts);
        else if (!weights->has_heaps && !measure_is_wait(request.sort))
            note_time(&console, &time, true);
        if (!sort_is_given && !weights->has_heaps && facts.recorded)
            console_note(&console, "For allocations: --sort self-alloc.");
        if (!sort_is_given && request.sort == &measures[FIGURE_LEAKED_BYTES])
            console_note(&console, "Sorted by leaked: see also --sort self-alloc%s.",
                         time.running ? " and self-cpu" : "");
        if (weights->has_heaps && facts.estimated)
            console_note(&console, "~ marks an estimate from samples.");
    }
    if (loaded && format == TABLE_ALIGNED && weights->has_heaps && facts.mapped &&
        request.heap == NULL)
        console_note(&console, MAPPED_HINT);
    code_ranking_free(&ranking);
    return loaded;
}

/* Gives the number of rows, or -1 on an error. */
static int report_ranking(sqlite3 *db, struct page page, enum figure sort, const char *heap,
                          struct error *error)
{
    const struct code_request request = {BY_FUNCTION, &measures[sort], REPORT_ROWS, .heap = heap};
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

bool code_table_report_time(sqlite3 *db, const struct console *console,
                            const struct time_facts *time, struct error *error)
{
    if (time->running == NULL)
        return true;
    const struct code_request request = {BY_FUNCTION, time->running, REPORT_TIME_ROWS,
                                         .omits_recorder = true, .by_span = time->has_spans};
    struct code_ranking ranking;
    const bool loaded = code_ranking_load(db, &request, &ranking, error);
    if (loaded && ranking.rows.count > 0) {
        putchar('\n');
        print_page((struct page){.console = console, .request = &request}, &ranking);
        note_time(console, time, false);
        console_note(console, "More: passtrace top --by function, line or stack%s.",
                     time->has_spans ? ", also --in SPAN" : "");
    }
    code_ranking_free(&ranking);
    return loaded;
}

bool code_table_report(sqlite3 *db, const struct console *console, struct error *error)
{
    struct allocation_facts facts = {0};
    if (!allocation_facts_load(db, &facts, error))
        return false;
    const struct page page = {.console = console};
    if (facts.died && report_ranking(db, page, FIGURE_LEAKED_BYTES, NULL, error) < 0)
        return false;
    const int rows = report_ranking(db, page, FIGURE_SELF_ALLOC_BYTES, NULL, error);
    if (rows > 0) {
        note_leaks(console, &facts);
        console_note(console,
                     "More: passtrace top --by function, line or stack --sort self-alloc.");
    } else if (rows == 0 && facts.recorded && !selection_is_set(&inputs_selection)) {
        putchar('\n');
        console_note(console, "No stacks: 'record --alloc stacks' shows which functions allocate.");
    }
    if (facts.estimated)
        console_note(console, ESTIMATE_NOTE);
    if (rows < 0)
        return false;
    const int mapping_rows = report_ranking(db, page, FIGURE_PEAK_BYTES, MAPPED_HEAP, error);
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
