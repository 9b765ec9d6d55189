/* The sheets of passes and of functions: a tree and a ranking of each. */
#include "analyzer/export/html/sheet.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/code/idle.h"
#include "analyzer/query/code/ranking.h"
#include "analyzer/query/functions/function_tree.h"
#include "analyzer/query/spans/measuring.h"

enum {
    PASS_TREE_BYTES = 250000,
    FUNCTION_TREE_BYTES = 250000,
    RANKING_BYTES = 50000,
    MOST_COUNTERS = 12,
};

/* Whether the page has it. What was live before a window needs a load of its own. */
static bool is_shown(const struct measure *measure)
{
    return measure->combining == COMBINE_SUM &&
           (measure->origin == FROM_COUNTERS ||
            !figure_counts_older_blocks(measure_figure(measure)));
}

/* The rows are the nodes that are linked. Returns each row's node, to be freed. */
static uint32_t *add_nodes(struct sheet *sheet, const struct call_tree *tree)
{
    uint32_t *nodes = memory_zeroed(tree->count, sizeof *nodes);
    uint32_t *numbers = memory_zeroed(tree->count, sizeof *numbers);
    for (uint32_t i = call_tree_next(tree, 0, true); i != 0; i = call_tree_next(tree, i, true)) {
        const struct call_node *node = &tree->nodes[i];
        nodes[sheet->rows.count] = i;
        ARRAY_PUSH(&sheet->rows,
                   (struct sheet_row){node->name, NULL, numbers[node->parent], node->overlaps});
        numbers[i] = (uint32_t)sheet->rows.count;
    }
    free(numbers);
    return nodes;
}

static void add_tree_measure(struct sheet *sheet, const struct call_tree *tree,
                             const uint32_t *nodes, const struct measure *measure, int64_t whole)
{
    const enum figure total_slot = measure_total_slot(measure);
    const enum figure self_slot = measure_self_slot(measure);
    int64_t *totals =
        sheet_add_measure(sheet, measure, measure->has_no_children ? ROLE_NONE : ROLE_WIDTH, whole);
    int64_t *selves = measure_includes_callees(measure)
                          ? sheet_add_measure(sheet, measure_self(measure), ROLE_SELF, whole)
                          : NULL;
    for (size_t row = 0; row < sheet->rows.count; row++) {
        totals[row] = tree->nodes[nodes[row]].cost.figures[total_slot];
        if (selves != NULL)
            selves[row] = tree->nodes[nodes[row]].cost.figures[self_slot];
    }
}

/* To be freed. */
static char *idle_remark(const idle_lives *left)
{
    return idle_sentence(left->count > 0 ? left->items[0].name : NULL, left->count);
}

static void put_pass_tree(struct page *page, struct call_tree *tree, const measure_list *given)
{
    idle_lives idle = {0};
    if (page_holds(page, idle_lives_load(page->db, &idle, &page->error)))
        idle_lives_leave_tree(&idle, tree);
    struct sheet sheet = {.section = "tree", .title = "Passes", .noun = "pass"};
    uint32_t *nodes = add_nodes(&sheet, tree);
    size_t counters = 0;
    for (size_t i = 0; i < given->count; i++) {
        const struct measure *measure = given->items[i];
        if (!is_shown(measure) || measure->self_of)
            continue;
        if ((measure->origin != FROM_COUNTERS || ++counters <= MOST_COUNTERS) &&
            page_holds(page, measure_fill_tree(page->db, measure, tree, &page->error)))
            add_tree_measure(&sheet, tree, nodes, measure, measure_whole(measure, tree));
    }
    char *of_idle = idle_remark(&idle);
    char *remark = counters > MOST_COUNTERS ? memory_format("%zu counters are left out. %s",
                                                            counters - MOST_COUNTERS, of_idle)
                                            : memory_format("%s", of_idle);
    sheet.remark = remark;
    sheet_put(page, &sheet, PASS_TREE_BYTES);
    free(remark);
    free(of_idle);
    free(nodes);
    idle_lives_free(&idle);
}

static void put_pass_ranking(struct page *page, struct ranking *ranking)
{
    static const enum figure figures[] = {
        FIGURE_SELF_DUR,         FIGURE_TOTAL_DUR,       FIGURE_CALLS,
        FIGURE_P50_DUR,          FIGURE_P99_DUR,         FIGURE_MAX_DUR,
        FIGURE_SELF_ALLOC_BYTES, FIGURE_SELF_ALLOC_COUNT};
    idle_lives idle = {0};
    if (page_holds(page, idle_lives_load(page->db, &idle, &page->error)))
        idle_lives_leave_ranking(&idle, ranking);
    char *remark = idle_remark(&idle);
    struct sheet sheet = {"top", "Passes by name", "pass", remark, .is_ranked = true};
    for (size_t row = 0; row < ranking->count; row++)
        ARRAY_PUSH(&sheet.rows, (struct sheet_row){.name = ranking->rows[row].name});
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const struct measure *measure = &measures[figures[i]];
        const bool has_share = measure->combining == COMBINE_SUM && !measure->has_no_children;
        int64_t *column =
            sheet_add_measure(&sheet, measure, ROLE_NONE,
                              has_share ? ranking->whole.figures[measure_total_slot(measure)] : 0);
        for (size_t row = 0; row < ranking->count; row++)
            column[row] = ranking->rows[row].cost.figures[figures[i]];
    }
    sheet_put(page, &sheet, RANKING_BYTES);
    free(remark);
    idle_lives_free(&idle);
}

void page_put_passes(struct page *page)
{
    const struct ranking_request request = {BY_NAME, FIGURE_SELF_DUR, .percentiles = true};
    struct call_tree tree = {0};
    struct ranking ranking = {0};
    measure_list given = {0};
    if (page_holds(page, call_tree_load(page->db, &tree, &page->error) &&
                             measures_load(page->db, BY_PATH, &given, &page->error) &&
                             counters_load(page->db, &given, &page->error) &&
                             ranking_load(page->db, &request, &ranking, &page->error))) {
        put_pass_tree(page, &tree, &given);
        put_pass_ranking(page, &ranking);
    }
    ranking_free(&ranking);
    measures_free(&given);
    call_tree_free(&tree);
}

/* The trees of one kind of weight have the same nodes, so the first gives the rows. */
static void put_function_tree(struct page *page, const measure_list *given,
                              const struct weights *weights, const char *remark)
{
    struct sheet sheet = {
        .section = "stacks", .title = "Functions", .noun = "stack", .remark = remark};
    struct digest *digest = digest_open(page->db);
    struct lazy_tree first = {0};
    uint32_t *nodes = NULL;
    for (size_t i = 0; i < given->count; i++) {
        const struct measure *measure = given->items[i];
        struct lazy_tree lazy;
        if (measure->weights != weights || measure->self_of || !is_shown(measure))
            continue;
        if (!page_holds(page, function_tree_open(digest, measure, &lazy, &page->error) &&
                                  lazy_tree_read_all(&lazy, &page->error))) {
            lazy_tree_free(&lazy);
            break;
        }
        if (nodes == NULL)
            nodes = add_nodes(&sheet, &lazy.tree);
        add_tree_measure(&sheet, &lazy.tree, nodes, measure,
                         lazy.tree.nodes[0].cost.figures[measure_total_slot(measure)]);
        if (first.digest == NULL)
            first = lazy;
        else
            lazy_tree_free(&lazy);
    }
    sheet_put(page, &sheet, FUNCTION_TREE_BYTES);
    lazy_tree_free(&first);
    digest_close(digest);
    free(nodes);
}

static void put_function_ranking(struct page *page, const struct weights *weights,
                                 const struct code_ranking *ranking, const char *remark)
{
    struct sheet sheet = {.section = "top",
                          .title = weights->has_heaps ? "Functions by memory" : "Functions by time",
                          .noun = "function",
                          .is_ranked = true,
                          .remark = remark};
    char **notes = memory_zeroed(ranking->rows.count + 1, sizeof *notes);
    for (size_t row = 0; row < ranking->rows.count; row++) {
        const struct code_entry *entry = &ranking->rows.items[row];
        const char *heap = code_entry_heap(entry);
        char *source = code_location_source(&entry->frames.items[0], false);
        notes[row] = memory_format("%s%s%s", source ? source : "", heap ? " in heap " : "",
                                   heap ? heap : "");
        ARRAY_PUSH(&sheet.rows,
                   (struct sheet_row){.name = entry->frames.items[0].function, .note = notes[row]});
        free(source);
    }
    for (const char *const *name = weights->columns; *name != NULL; name++) {
        const struct measure *measure = measure_find(*name, BY_FUNCTION);
        const enum figure figure = measure_figure(measure);
        int64_t *column = sheet_add_measure(&sheet, measure, ROLE_NONE, ranking->whole[figure]);
        for (size_t row = 0; row < ranking->rows.count; row++)
            column[row] = ranking->rows.items[row].figures[figure];
    }
    sheet_put(page, &sheet, RANKING_BYTES);
    for (char **note = notes; *note != NULL; note++)
        free(*note);
    free((void *)notes);
}

/* To be freed. */
static char *allocation_remark(const struct allocation_facts *facts)
{
    const char *estimates =
        facts->estimated ? "Allocations were sampled, so these are estimates. " : "";
    const char *caveat = allocation_end_caveat(facts);
    return caveat ? memory_format("%sWhat counts as leaked may be no leak: %s.", estimates, caveat)
                  : memory_format("%s", estimates);
}

static char *recorder_remark(const struct time_facts *time)
{
    return time->recorder_dur > 0 ? memory_format("Not counted: %s in passtrace itself.",
                                                  readable_duration(time->recorder_dur).text)
                                  : memory_format("%s", "");
}

static void put_weights(struct page *page, const measure_list *given, const struct measure *lead)
{
    const struct code_request request = {BY_FUNCTION, measure_self(lead), .keeps_callers = true,
                                         .omits_recorder = true};
    const struct weights *weights = lead->weights;
    struct allocation_facts facts = {0};
    struct time_facts time = {0};
    struct code_ranking ranking = {0};
    if (page_holds(page, allocation_facts_load(page->db, &facts, &page->error) &&
                             time_facts_load(page->db, &time, &page->error) &&
                             code_ranking_load(page->db, &request, &ranking, &page->error))) {
        char *remark = weights->has_heaps ? allocation_remark(&facts) : recorder_remark(&time);
        put_function_tree(page, given, weights, weights->has_heaps ? remark : NULL);
        put_function_ranking(page, weights, &ranking, remark);
        free(remark);
    }
    code_ranking_free(&ranking);
}

/* Time first, and then memory. */
void page_put_functions(struct page *page)
{
    measure_list given = {0};
    const struct measure *leads[2] = {0};
    page_holds(page, measures_load(page->db, BY_FUNCTION, &given, &page->error));
    for (size_t i = given.count; i-- > 0;)
        leads[given.items[i]->weights->has_heaps] = given.items[i];
    for (size_t i = 0; i < COUNT_OF(leads) && !page->job->failed; i++)
        if (leads[i] != NULL)
            put_weights(page, &given, leads[i]);
    measures_free(&given);
}
