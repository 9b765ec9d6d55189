/* The sheets of what changed since --base: for each measure that both sides have, a tree for the
 * flame graph, and what `diff` finds by name. */
#include "analyzer/export/html/sheet.h"

#include "analyzer/base/memory.h"
#include "analyzer/export/flame_tree.h"
#include "analyzer/query/code/idle.h"
#include "analyzer/query/cost.h"

#include <string.h>
#include <sys/param.h>

enum {
    TREE_BYTES = 90000,
    LIST_BYTES = 15000,
};

static const struct comparison {
    enum row_key by;
    bool is_fallback; /* for the one before it */
    const char *measure;
    const char *title;
    const char *list_title;
} comparisons[] = {
    {BY_PATH, false, "total", "Time by pass", "Time by pass, without children"},
    {BY_STACK, false, "cpu", "CPU time by function", "CPU time by function, without callees"},
    {BY_STACK, true, "samples", "Samples by function", "Samples by function, without callees"},
    {BY_STACK, false, "wait", "Waiting by function", "Waiting by function, without callees"},
    {BY_PATH, false, "alloc", "Allocation by pass", "Allocation by pass, without children"},
    {BY_STACK, false, "alloc", "Allocation by function", "Allocation by function, without callees"},
};

static bool costs_anything(const int64_t figures[FLAME_SIDES])
{
    return figures[FLAME_OLD] > 0 || figures[FLAME_NEW] > 0;
}

static void put_tree(struct page *page, const struct flame_tree *tree, struct sheet sheet)
{
    const struct flame_node *nodes = tree->nodes.items;
    uint32_t *numbers = memory_zeroed(tree->nodes.count, sizeof *numbers);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        if (!costs_anything(nodes[i].total))
            continue;
        ARRAY_PUSH(&sheet.rows, (struct sheet_row){.name = intern_text(&tree->names, nodes[i].name),
                                                   .parent = numbers[nodes[i].parent]});
        numbers[i] = (uint32_t)sheet.rows.count;
    }
    const int64_t *whole = nodes[0].total;
    int64_t *old = sheet_add_column(&sheet, (struct sheet_column){"old", NULL, tree->unit, ROLE_OLD,
                                                                  .whole = whole[FLAME_OLD]});
    int64_t *new =
        sheet_add_column(&sheet, (struct sheet_column){"new", NULL, tree->unit, ROLE_WIDTH,
                                                       .whole = whole[FLAME_NEW]});
    int64_t *change = sheet_add_column(
        &sheet, (struct sheet_column){"change", NULL, tree->unit, ROLE_CHANGE,
                                      .whole = MAX(whole[FLAME_OLD], whole[FLAME_NEW])});
    for (size_t i = 1; i < tree->nodes.count; i++) {
        if (numbers[i] == 0)
            continue;
        const size_t row = numbers[i] - 1;
        old[row] = nodes[i].total[FLAME_OLD];
        new[row] = nodes[i].total[FLAME_NEW];
        change[row] = new[row] - old[row];
    }
    sheet_put(page, &sheet, TREE_BYTES);
    free(numbers);
}

static const struct sheet_column list_columns[] = {
    {"old", .role = ROLE_OLD},    {"new", .role = ROLE_NONE},    {"change", .role = ROLE_CHANGE},
    {"low", .role = ROLE_CHANCE}, {"high", .role = ROLE_CHANCE}, {"noise", .role = ROLE_CHANCE},
};

static int64_t list_figure(const struct diff *diff, const struct diff_row *row, size_t column)
{
    const int64_t figures[COUNT_OF(list_columns)] = {row->old.median, row->new.median, row->change,
                                                     row->low,        row->high,       row->noise};
    return list_columns[column].role != ROLE_CHANCE || diff_has_interval(diff, row)
               ? figures[column]
               : QUERY_UNKNOWN;
}

/* To be freed. */
static char *list_remark(const struct diff *diff)
{
    if (diff->pairs > 0)
        return memory_format("Medians, and changes within %zu pairs of runs.", diff->pairs);
    if (diff->old_runs + diff->new_runs > 2)
        return memory_format("Medians of %zu old and %zu new runs.", diff->old_runs,
                             diff->new_runs);
    return memory_format("%s", "");
}

static void put_list(struct page *page, const struct diff *diff, const struct intern_table *idle,
                     struct sheet sheet)
{
    ARRAY(const struct diff_row *) rows = {0};
    for (size_t i = 0; i + 1 < diff->count; i++) {
        const struct diff_row *row = &diff->rows[diff->order[i]];
        if (row->old.median == 0 && row->new.median == 0 && row->change == 0)
            continue;
        ARRAY_PUSH(&rows, row);
        const bool is_idle = intern_find(idle, row->name, strlen(row->name)) != 0;
        ARRAY_PUSH(&sheet.rows, (struct sheet_row){.name = row->name,
                                                   .note = is_idle ? "hardly ran" : row->detail,
                                                   .overlaps = is_idle});
    }
    for (size_t i = 0; i < COUNT_OF(list_columns); i++) {
        struct sheet_column column = list_columns[i];
        column.unit = diff->unit;
        column.whole = list_figure(diff, &diff->rows[0], i);
        int64_t *figures = sheet_add_column(&sheet, column);
        for (size_t row = 0; row < rows.count; row++)
            figures[row] = list_figure(diff, rows.items[row], i);
    }
    char *remark = list_remark(diff);
    sheet.remark = remark;
    sheet.is_ranked = true;
    sheet_put(page, &sheet, LIST_BYTES);
    free(remark);
    ARRAY_FREE(&rows);
}

static void judge(struct page *page, const struct comparison *comparison, const char *noun,
                  const struct intern_table *idle)
{
    const enum row_key by = comparison->by == BY_PATH ? BY_NAME : BY_FUNCTION;
    const struct diff_request request = {
        .by = by, .measure = measure_self(measure_find(comparison->measure, by))->name};
    const struct export_options *options = page->job->options;
    struct diff diff;
    struct error error;
    if (diff_load(options->old_runs, options->new_runs, &request, &diff, &error))
        put_list(page, &diff, idle, (struct sheet){"shifts", comparison->list_title, .noun = noun});
    else
        intern(&page->caveats, error.message, strlen(error.message));
    for (size_t i = 0; i < diff.warnings.texts.count; i++)
        intern(&page->caveats, diff.warnings.texts.items[i].text,
               diff.warnings.texts.items[i].size);
    diff_free(&diff);
}

/* Those of the stacks are on the page already, beside the inputs' own figures. */
static void ignore_warning(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* False, with the reason, if a side lacks the measure. */
static bool put_comparison(struct page *page, const struct comparison *comparison,
                           struct error *error)
{
    struct export_options options = *page->job->options;
    options.by = comparison->by;
    options.value = comparison->measure;
    options.warn = ignore_warning;
    struct export_job job = {.db = page->db, .options = &options, .error = error};
    struct flame_tree tree;
    const bool loaded = flame_tree_load(&tree, &job);
    if (loaded && costs_anything(tree.nodes.items[0].total)) {
        const char *noun = comparison->by == BY_PATH ? "pass" : "function";
        const size_t idle_count = tree.idle.texts.count;
        const bool has_means = tree.runs[FLAME_OLD] > 1 || tree.runs[FLAME_NEW] > 1;
        char *idle = idle_sentence(idle_count > 0 ? intern_text(&tree.idle, 1) : NULL, idle_count);
        char *remark =
            memory_format("%s%s", has_means ? "Each side is the mean of its runs. " : "", idle);
        judge(page, comparison, noun, &tree.idle);
        put_tree(page, &tree, (struct sheet){"changes", comparison->title, noun, .remark = remark});
        free(remark);
        free(idle);
    }
    flame_tree_free(&tree);
    return loaded;
}

void page_put_changes(struct page *page)
{
    if (page->job->options->base == NULL)
        return;
    struct error later;
    bool compared = false;
    bool held = false;
    for (size_t i = 0; i < COUNT_OF(comparisons) && job_goes_on(page->job); i++) {
        if (held && comparisons[i].is_fallback)
            continue;
        held = put_comparison(page, &comparisons[i], i == 0 ? &page->error : &later);
        compared |= held;
    }
    page_holds(page, compared);
}

void page_put_caveats(struct page *page)
{
    fputs("\"caveats\":[", page->out);
    for (size_t i = 0; i < page->caveats.texts.count; i++)
        (i == 0 ? page_put_text : page_add_text)(page, page->caveats.texts.items[i].text);
    fputs("],\n", page->out);
}
