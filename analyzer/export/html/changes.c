/* The sheets of what changed since --base: for each measure that both sides have, a tree and a list
 * of names. */
#include "analyzer/export/html/sheet.h"

#include "analyzer/base/memory.h"
#include "analyzer/export/flame_tree.h"
#include "analyzer/query/cost.h"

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

/* Its figures are added by row, and then it is put. */
struct changes {
    struct sheet sheet;
    int64_t *of[FLAME_SIDES];
    int64_t *change;
};

static void add_columns(struct changes *changes, const struct flame_tree *tree,
                        enum column_role role)
{
    const int64_t *whole = tree->nodes.items[0].total;
    struct sheet *sheet = &changes->sheet;
    changes->of[FLAME_OLD] = sheet_add_column(
        sheet, (struct sheet_column){"old", NULL, tree->unit, ROLE_OLD, .whole = whole[FLAME_OLD]});
    changes->of[FLAME_NEW] = sheet_add_column(
        sheet, (struct sheet_column){"new", NULL, tree->unit, role, .whole = whole[FLAME_NEW]});
    changes->change = sheet_add_column(
        sheet, (struct sheet_column){"change", NULL, tree->unit, ROLE_CHANGE,
                                     .whole = MAX(whole[FLAME_OLD], whole[FLAME_NEW])});
}

static void add_figures(struct changes *changes, size_t row, const int64_t figures[FLAME_SIDES])
{
    for (int side = 0; side < FLAME_SIDES; side++)
        changes->of[side][row] = figure_add(changes->of[side][row], figures[side]);
    changes->change[row] = changes->of[FLAME_NEW][row] - changes->of[FLAME_OLD][row];
}

static bool costs_anything(const int64_t figures[FLAME_SIDES])
{
    return figures[FLAME_OLD] > 0 || figures[FLAME_NEW] > 0;
}

static void put_tree(struct page *page, const struct flame_tree *tree, struct sheet sheet)
{
    struct changes changes = {.sheet = sheet};
    const struct flame_node *nodes = tree->nodes.items;
    uint32_t *numbers = memory_zeroed(tree->nodes.count, sizeof *numbers);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        if (!costs_anything(nodes[i].total))
            continue;
        ARRAY_PUSH(&changes.sheet.rows,
                   (struct sheet_row){.name = intern_text(&tree->names, nodes[i].name),
                                      .parent = numbers[nodes[i].parent]});
        numbers[i] = (uint32_t)changes.sheet.rows.count;
    }
    add_columns(&changes, tree, ROLE_WIDTH);
    for (size_t i = 1; i < tree->nodes.count; i++)
        if (numbers[i] != 0)
            add_figures(&changes, numbers[i] - 1, nodes[i].total);
    sheet_put(page, &changes.sheet, TREE_BYTES);
    free(numbers);
}

static void put_list(struct page *page, const struct flame_tree *tree, struct sheet sheet)
{
    struct changes changes = {.sheet = sheet};
    const struct flame_node *nodes = tree->nodes.items;
    size_t *numbers = memory_zeroed(tree->names.texts.count + 1, sizeof *numbers); /* by name */
    for (size_t i = 1; i < tree->nodes.count; i++) {
        if (!costs_anything(nodes[i].self) || numbers[nodes[i].name] != 0)
            continue;
        ARRAY_PUSH(&changes.sheet.rows,
                   (struct sheet_row){.name = intern_text(&tree->names, nodes[i].name)});
        numbers[nodes[i].name] = changes.sheet.rows.count;
    }
    add_columns(&changes, tree, ROLE_NONE);
    for (size_t i = 1; i < tree->nodes.count; i++)
        if (costs_anything(nodes[i].self))
            add_figures(&changes, numbers[nodes[i].name] - 1, nodes[i].self);
    sheet_put(page, &changes.sheet, LIST_BYTES);
    free(numbers);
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
        const char *remark = tree.runs[FLAME_OLD] > 1 || tree.runs[FLAME_NEW] > 1
                                 ? "Each side is the mean of its runs."
                                 : NULL;
        put_tree(page, &tree, (struct sheet){"changes", comparison->title, noun, .remark = remark});
        put_list(page, &tree,
                 (struct sheet){"shifts", comparison->list_title, noun, .remark = remark});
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
