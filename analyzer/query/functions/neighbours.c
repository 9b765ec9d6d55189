/* One walk, depth first, of the rows that lead to the function. */
#include "analyzer/query/functions/neighbours.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/functions/function_tree.h"
#include "analyzer/query/functions/row_set.h"

struct side {
    ARRAY(struct ranking_row) rows;
    uint32_t *rows_by_name; /* from 1 */
    uint32_t *open_counts;  /* by name: the rows above that were counted under it */
};

/* A row whose children are being walked, and the counts that it has raised. */
struct level {
    struct row_range rest;
    uint32_t name; /* 0 for the root */
    uint32_t *raised[3];
};

struct walk {
    struct lazy_tree lazy;
    struct row_set found;
    uint32_t wanted;
    enum recursion recursion;
    struct side callers, callees;
    uint32_t open_count; /* of the function itself */
    struct cost whole;
    ARRAY(struct level) levels;
};

/* Returns the count that the row's descendants must find raised. */
static uint32_t *charge(struct walk *walk, struct side *side, uint32_t name, uint32_t row)
{
    uint32_t *open_count = &side->open_counts[walk->recursion == OUTERMOST_ONLY ? 0 : name];
    if (name == 0 || (walk->recursion == OUTERMOST_ONLY && *open_count > 0))
        return open_count;
    if (side->rows_by_name[name] == 0) {
        const char *text = intern_text(&walk->lazy.digest->names, name);
        ARRAY_PUSH(&side->rows,
                   (struct ranking_row){.name = memory_format("%s", text), .cost = cost_unknown()});
        side->rows_by_name[name] = (uint32_t)side->rows.count;
    }
    lazy_tree_charge(&walk->lazy, row, *open_count == 0,
                     &side->rows.items[side->rows_by_name[name] - 1].cost);
    return open_count;
}

static void visit(struct walk *walk, uint32_t row, uint32_t caller)
{
    const bool is_it = row_set_has(&walk->found, row);
    const bool leads_to_it = row_set_count(&walk->found, &walk->lazy, row) > 0;
    if (!is_it && !leads_to_it && caller != walk->wanted)
        return;
    struct level level = {.name = lazy_tree_name(&walk->lazy, row)};
    if (is_it) {
        lazy_tree_charge(&walk->lazy, row, walk->open_count == 0, &walk->whole);
        level.raised[0] = &walk->open_count;
        level.raised[1] = charge(walk, &walk->callers, caller, row);
    }
    if (caller == walk->wanted && (!is_it || walk->recursion == EACH_NEIGHBOUR_ONCE))
        level.raised[2] = charge(walk, &walk->callees, level.name, row);
    if (!is_it && (!leads_to_it || (walk->recursion == OUTERMOST_ONLY && caller == walk->wanted)))
        return;
    level.rest = lazy_tree_below(&walk->lazy, row, FUNCTION_CHILDREN);
    for (size_t index = 0; index < COUNT_OF(level.raised); index++)
        if (level.raised[index] != NULL)
            ++*level.raised[index];
    ARRAY_PUSH(&walk->levels, level);
}

static void walk_down(struct walk *walk, struct row_range roots)
{
    ARRAY_PUSH(&walk->levels, (struct level){.rest = roots});
    /* Only a damaged digest leads to a row twice. */
    for (size_t visits = 0; walk->levels.count > 0 && visits <= walk->lazy.rows->rows;) {
        struct level *level = ARRAY_LAST(&walk->levels);
        if (level->rest.first < level->rest.end) {
            visits++;
            visit(walk, level->rest.first++, level->name);
            continue;
        }
        for (size_t index = 0; index < COUNT_OF(level->raised); index++)
            if (level->raised[index] != NULL)
                --*level->raised[index];
        walk->levels.count--;
    }
    if (walk->levels.count > 0)
        sequence_fail(&walk->lazy.digest->sql, DAMAGED_DIGEST);
    ARRAY_FREE(&walk->levels);
}

static struct side begin_side(size_t names)
{
    return (struct side){.rows_by_name = memory_zeroed(names, sizeof(uint32_t)),
                         .open_counts = memory_zeroed(names, sizeof(uint32_t))};
}

static struct ranking end_side(struct side *side, struct cost whole)
{
    free(side->rows_by_name);
    free(side->open_counts);
    return (struct ranking){.rows = side->rows.items, .count = side->rows.count, .whole = whole};
}

bool function_neighbours(struct digest *digest, const struct measure *measure, const char *name,
                         enum recursion recursion, struct neighbours *neighbours,
                         struct error *error)
{
    struct walk walk = {.recursion = recursion, .whole = cost_unknown()};
    struct row_range roots;
    const bool is_open = function_tree_attach(digest, measure, &walk.lazy, &roots, error);
    const size_t names = digest->names.texts.count + 1;
    walk.callers = begin_side(names);
    walk.callees = begin_side(names);
    walk.wanted = intern_find(&digest->names, name, strlen(name));
    if (is_open && walk.wanted != 0) {
        bool *is_wanted = memory_zeroed(names, sizeof *is_wanted);
        is_wanted[walk.wanted] = true;
        walk.found = row_set_find(&walk.lazy, is_wanted, false);
        walk_down(&walk, roots);
        row_set_free(&walk.found);
        free(is_wanted);
    }
    neighbours->callers = end_side(&walk.callers, walk.whole);
    neighbours->callees = end_side(&walk.callees, cost_unknown());
    lazy_tree_free(&walk.lazy);
    return is_open && digest_check(digest, error);
}
