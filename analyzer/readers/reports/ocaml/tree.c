#include "analyzer/readers/reports/ocaml/tree.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

#include <string.h>

enum {
    ROUNDING_NS = 500000
};

struct ocaml_tree ocaml_tree_begin(struct text_input *input)
{
    return (struct ocaml_tree){.input = input, .whole = profile_cost_unknown(), .heap_mark = -1};
}

static void check_children(struct ocaml_tree *tree, const struct ocaml_open_pass *pass)
{
    const int64_t excess = pass->children_dur - pass->cost.of[PROFILE_TIME];
    const int64_t rounding = (pass->children + 1) * ROUNDING_NS;
    if (excess > rounding)
        text_fault(tree->input, TEXT_MIXED_REPORTS,
                   "the rows above come to more than the pass that they are in");
    tree->lacks_rows |= pass->children > 0 && (!pass->has_other || -excess > rounding);
}

static void close_passes(struct ocaml_tree *tree, size_t indent)
{
    while (tree->open.count > 0 && ARRAY_LAST(&tree->open)->indent >= indent) {
        const struct ocaml_open_pass *pass = &tree->open.items[--tree->open.count];
        check_children(tree, pass);
        sink_cost(tree->input->thread, &pass->cost);
        sink_total_end(tree->input->thread, &pass->total);
        if (pass->cost.of[PROFILE_ABS_TOP_HEAP] >= 0)
            tree->heap_mark = pass->cost.of[PROFILE_ABS_TOP_HEAP];
    }
}

static void end_run(struct ocaml_tree *tree)
{
    text_run_cost(tree->input, &tree->whole);
    text_run_end(tree->input);
    tree->whole = profile_cost_unknown();
    tree->heap_mark = -1;
    tree->may_hold_two_runs = tree->roots > 1 && tree->lacks_rows;
    tree->roots = 0;
    tree->lacks_rows = false;
}

static void add_root(struct ocaml_tree *tree, const struct ocaml_row *row, bool is_other)
{
    if (tree->input->thread != NULL && row->indent < tree->root_indent)
        text_fault(tree->input, TEXT_CUT_REPORT,
                   "the rows before this one lack the start of their report");
    else if (tree->may_hold_two_runs &&
             ((is_other && tree->roots == 0) || row->indent > tree->root_indent))
        text_fault(tree->input, TEXT_MIXED_REPORTS, "a report ends twice");
    tree->root_indent = row->indent;
    for (int column = PROFILE_TIME; column <= PROFILE_TOP_HEAP; column++) {
        int64_t *sum = &tree->whole.of[column];
        if (*sum < 0)
            *sum = row->cost.of[column];
        else if (row->cost.of[column] >= 0)
            saturating_add(sum, row->cost.of[column]);
    }
    if (is_other)
        end_run(tree);
    else
        tree->roots++;
}

static void add_child(struct ocaml_tree *tree, const struct ocaml_row *row, bool is_other)
{
    struct ocaml_open_pass *parent = ARRAY_LAST(&tree->open);
    if (parent->has_other)
        text_fault(tree->input, TEXT_MIXED_REPORTS, "a row follows the last one, `other`");
    parent->has_other = is_other;
    parent->children++;
    saturating_add(&parent->children_dur, row->cost.of[PROFILE_TIME]);
    /* Where `other` is not printed, it is too small to show. */
    parent->total.self_dur = is_other ? row->cost.of[PROFILE_TIME] : 0;
    if (parent->total.alloc_bytes >= 0)
        parent->total.self_alloc_bytes = is_other ? row->cost.of[PROFILE_ALLOC] : 0;
}

static void add_counters(struct text_input *input, const char *at)
{
    while (scan_text(&at, "[") || scan_text(&at, "; ")) {
        const char *name = at;
        at = strstr(name, " = ");
        if (at == NULL)
            break;
        const size_t size = (size_t)(at - name);
        at += strlen(" = ");
        const bool is_negative = scan_text(&at, "-");
        int64_t value = 0;
        if (!scan_integer(&at, &value))
            break;
        sink_count(input->thread, sink_name(input->sink, name, size), SINK_SUM,
                   is_negative ? -value : value);
    }
    if (at == NULL || *at != ']')
        text_fault(input, TEXT_BAD_ROW, "expected counters such as [reload = 4; spill = 3]");
}

/* OxCaml writes "file=a.ml" and "regalloc (3 calls)". */
static void begin_pass(struct text_input *input, const struct ocaml_row *row)
{
    const char *name = row->name;
    scan_text(&name, "file=");
    const char *bracket = strrchr(name, '(');
    const char *at = bracket != NULL && bracket > name && bracket[-1] == ' ' ? bracket + 1 : "";
    int64_t calls = 0;
    if (scan_integer(&at, &calls) && strcmp(at, " calls)") == 0) {
        char *bare = memory_copy_text(name, (size_t)(bracket - 1 - name));
        text_pass_begin(input, text_thread(input), bare, NULL);
        text_number_arg(input, input->thread, "calls", calls);
        free(bare);
    } else {
        text_pass_begin(input, text_thread(input), name, NULL);
    }
    if (row->counters != NULL)
        add_counters(input, row->counters);
}

void ocaml_tree_add(struct ocaml_tree *tree, struct ocaml_row *row)
{
    close_passes(tree, row->indent);
    const bool is_other = strcmp(row->name, "other") == 0;
    if (tree->open.count == 0)
        add_root(tree, row, is_other);
    else
        add_child(tree, row, is_other);
    if (is_other)
        return;
    if (row->cost.of[PROFILE_ABS_TOP_HEAP] < 0)
        row->cost.of[PROFILE_ABS_TOP_HEAP] = tree->heap_mark;
    begin_pass(tree->input, row);
    const struct sink_total total = {.dur = row->cost.of[PROFILE_TIME],
                                     .self_dur = -1,
                                     .alloc_bytes = row->cost.of[PROFILE_ALLOC],
                                     .self_alloc_bytes = -1};
    ARRAY_PUSH(&tree->open,
               (struct ocaml_open_pass){.indent = row->indent, .cost = row->cost, .total = total});
}

void ocaml_tree_cut(struct ocaml_tree *tree)
{
    close_passes(tree, 0);
    if (tree->input->thread == NULL)
        return;
    text_fault(tree->input, TEXT_CUT_REPORT, "the report ends without its last row, `other`");
    end_run(tree);
}

void ocaml_tree_end(struct ocaml_tree *tree)
{
    ocaml_tree_cut(tree);
    ARRAY_FREE(&tree->open);
}
