#include "analyzer/export/flame_tree.h"

#include "analyzer/base/memory.h"
#include "analyzer/diff/matching.h"
#include "analyzer/diff/names.h"
#include "analyzer/export/stack_tree.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct merger {
    struct flame_tree *tree;
    struct intern_table prefixes;
    struct renamings renamings;
    struct map node_ids; /* by parent and name */
};

static uint32_t name_id(struct flame_tree *tree, const char *name)
{
    return intern(&tree->names, name, strlen(name));
}

static uint32_t matched_name(const struct merger *merger, const char *name)
{
    if (!merger->tree->has_base)
        return name_id(merger->tree, name);
    const uint32_t renamed = intern_find(&merger->renamings.old, name, strlen(name));
    if (renamed != 0 && renamed <= merger->renamings.new.texts.count)
        name = intern_text(&merger->renamings.new, renamed);
    char *relative = name_without_prefixes(name, &merger->prefixes);
    char *plain = name_without_stamps(relative);
    const uint32_t id = name_id(merger->tree, plain);
    free(plain);
    free(relative);
    return id;
}

static void find_prefixes(struct merger *merger, const struct stack_tree sides[FLAME_SIDES])
{
    struct intern_table paths[FLAME_SIDES] = {0};
    for (int side = 0; side < FLAME_SIDES; side++)
        for (size_t i = 0; i < sides[side].texts.texts.count; i++)
            names_collect_paths(sides[side].texts.texts.items[i].text, &paths[side]);
    names_find_prefixes(&paths[FLAME_OLD], &paths[FLAME_NEW], &merger->prefixes);
    for (int side = 0; side < FLAME_SIDES; side++)
        intern_free(&paths[side]);
}

/* A program's spans are named after it. */
static void find_renamings(struct merger *merger, struct export_job *job)
{
    struct error error;
    if (job->options->by == BY_PATH &&
        !matching_find_renamings((struct diff_side){&job->options->base, 1},
                                 (struct diff_side){&job->db, 1}, &merger->renamings, &error))
        job_fail(job, "%s", error.message);
}

static void merge_side(struct merger *merger, const struct stack_tree *stacks, enum flame_side side)
{
    struct flame_tree *tree = merger->tree;
    uint32_t *names = memory_zeroed(stacks->frames.count + 1, sizeof *names);
    for (size_t i = 0; i < stacks->frames.count; i++)
        names[i + 1] =
            matched_name(merger, intern_text(&stacks->texts, stacks->frames.items[i].name));
    uint32_t *places = memory_zeroed(stacks->nodes.count + 1, sizeof *places);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        const struct stack_node *stack = &stacks->nodes.items[i];
        const struct flame_node node = {
            .name = names[stack->frame], .parent = places[stack->parent], .depth = stack->depth};
        const uint64_t key = map_pair(node.parent, node.name);
        if (map_add(&merger->node_ids, key, tree->nodes.count))
            ARRAY_PUSH(&tree->nodes, node);
        places[i + 1] = (uint32_t)map_get(&merger->node_ids, key);
        const int64_t value = stack->values[stacks->chosen];
        int64_t *self = &tree->nodes.items[places[i + 1]].self[side];
        tree->has_shrunk |= value < 0;
        *self = figure_add(*self, value > 0 ? value : 0);
    }
    free(places);
    free(names);
}

static struct flame_node *outermost(const struct merger *merger, const char *name)
{
    const uint64_t key = map_pair(0, matched_name(merger, name));
    return &merger->tree->nodes.items[map_get(&merger->node_ids, key)]; /* else the whole */
}

/* As in `report`: a compiler's driver would take half the width. What worked on one side stays. */
static void leave_out_idle(const struct merger *merger, struct export_job *job)
{
    struct flame_tree *tree = merger->tree;
    sqlite3 *const sides[FLAME_SIDES] = {[FLAME_NEW] = job->db, [FLAME_OLD] = job->options->base};
    idle_lives idle[FLAME_SIDES] = {0};
    uint8_t *idle_sides = memory_zeroed(tree->nodes.count, sizeof *idle_sides); /* as bits */
    for (int side = 0; side < FLAME_SIDES; side++) {
        struct error error;
        if (sides[side] != NULL && !idle_lives_load(sides[side], &idle[side], &error))
            job_fail(job, "%s", error.message);
        for (size_t i = 0; i < idle[side].count; i++)
            idle_sides[outermost(merger, idle[side].items[i].name) - tree->nodes.items] |=
                (uint8_t)(1 << side);
    }
    for (size_t i = 0; i < tree->nodes.count; i++)
        idle_sides[tree->nodes.items[i].parent] = 0;
    for (int side = 0; side < FLAME_SIDES; side++) {
        for (size_t i = 0; i < idle[side].count; i++) {
            struct flame_node *node = outermost(merger, idle[side].items[i].name);
            const int costly_sides =
                (node->self[FLAME_NEW] > 0) << FLAME_NEW | (node->self[FLAME_OLD] > 0) << FLAME_OLD;
            if (costly_sides == 0 || (costly_sides & ~idle_sides[node - tree->nodes.items]) != 0)
                continue;
            const char *name = intern_text(&tree->names, node->name);
            intern(&tree->idle, name, strlen(name));
            node->self[FLAME_NEW] = node->self[FLAME_OLD] = 0;
        }
        idle_lives_free(&idle[side]);
    }
    free(idle_sides);
}

/* Means are taken last, so that many rare stacks do not round their callers down. */
static void add_up(struct flame_tree *tree, enum flame_side side)
{
    for (size_t i = tree->nodes.count; i-- > 0;) {
        struct flame_node *node = &tree->nodes.items[i];
        int64_t *callers = &tree->nodes.items[node->parent].total[side];
        node->total[side] = figure_add(node->total[side], node->self[side]);
        if (i > 0)
            *callers = figure_add(*callers, node->total[side]);
        node->self[side] /= tree->runs[side];
        node->total[side] /= tree->runs[side];
    }
}

static int64_t count_runs(struct export_job *job)
{
    int64_t runs = 1;
    job_rows(job, "SELECT max(1, count(DISTINCT run)) FROM input", row_take_number, &runs);
    return runs;
}

/* The base is asked for the value that the inputs settled on. */
static void load_base(struct flame_tree *tree, struct export_job *job, struct stack_tree *stacks)
{
    struct export_options options = *job->options;
    struct error error;
    struct export_job base = {
        .db = options.base, .options = &options, .error = &error, .warnings = job->warnings};
    options.value = options.value != NULL ? options.value : tree->measure;
    stack_tree_load(stacks, &base);
    stacks->job = NULL;
    tree->runs[FLAME_OLD] = count_runs(&base);
    tree->runs[FLAME_NEW] = count_runs(job);
    if (base.failed)
        job_fail(job, "--base %s: %s", options.base_name, error.message);
}

bool flame_tree_load(struct flame_tree *tree, struct export_job *job)
{
    *tree = (struct flame_tree){.has_base = job->options->base != NULL, .runs = {1, 1}};
    ARRAY_PUSH(&tree->nodes, (struct flame_node){.name = name_id(tree, "all")});
    struct stack_tree sides[FLAME_SIDES] = {0};
    struct merger merger = {.tree = tree};
    if (stack_tree_load(&sides[FLAME_NEW], job)) {
        const struct measure *measure = sides[FLAME_NEW].columns[sides[FLAME_NEW].chosen].measure;
        tree->measure = intern_text(&tree->names, name_id(tree, measure->name));
        tree->unit = measure->unit;
    }
    if (!job->failed && tree->has_base) {
        load_base(tree, job, &sides[FLAME_OLD]);
        find_prefixes(&merger, sides);
        find_renamings(&merger, job);
    }
    for (enum flame_side side = FLAME_NEW; side < FLAME_SIDES; side++) {
        if (!job->failed)
            merge_side(&merger, &sides[side], side);
        stack_tree_free(&sides[side]);
    }
    if (!job->failed && job->options->by == BY_PATH &&
        strcmp(tree->measure, measures[FIGURE_TOTAL_DUR].name) == 0)
        leave_out_idle(&merger, job);
    for (enum flame_side side = FLAME_NEW; !job->failed && side < FLAME_SIDES; side++)
        add_up(tree, side);
    intern_free(&merger.prefixes);
    renamings_free(&merger.renamings);
    map_free(&merger.node_ids);
    return !job->failed;
}

void flame_tree_free(struct flame_tree *tree)
{
    intern_free(&tree->names);
    intern_free(&tree->idle);
    ARRAY_FREE(&tree->nodes);
}
