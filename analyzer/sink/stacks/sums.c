/* One walk of the tree of stacks keeps a running total. A place gets what the total grew by while
 * it was on the stack, which counts recursion once and needs no sum per stack. */
#include "analyzer/sink/stacks/sums.h"

#include "analyzer/base/memory.h"

struct walk_node {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t first_share; /* its index plus one */
    uint32_t self_line;
    uint32_t own_line;
    bool linked;
};

struct walk_place {
    uint64_t walk; /* that `row` is for */
    uint32_t row;
    uint32_t open;       /* how often it is on the stack that is being walked */
    struct tally before; /* the running total when it came on */
};

struct walk {
    struct place_sums *sums;
    const struct code_tree *tree;
    struct walk_place *places;
    uint64_t number;
    uint32_t group;
    const struct stack_share *shares;
    struct tally running;
};

static uint32_t find_row(struct place_sums *sums, uint32_t group, uint32_t place)
{
    const uint64_t key = map_pair(group, place);
    if (!map_add(&sums->rows_by_group_and_place, key, sums->rows.count + 1))
        return (uint32_t)map_get(&sums->rows_by_group_and_place, key) - 1;
    ARRAY_PUSH(&sums->rows, (struct place_row){group, place});
    ARRAY_RESERVE(&sums->figures, sums->rows.count * ROW_PARTS * sums->plan.figures);
    return (uint32_t)sums->rows.count - 1;
}

static inline int64_t *part_of(struct walk *walk, uint32_t id, enum row_part part)
{
    struct walk_place *place = &walk->places[id];
    if (place->walk != walk->number) {
        place->walk = walk->number;
        place->row = find_row(walk->sums, walk->group, id);
    }
    return place_sums_part(walk->sums, place->row, part);
}

static void charge_line(struct walk *walk, uint32_t line, enum row_part part,
                        const struct tally *tally)
{
    const struct sums_plan *plan = &walk->sums->plan;
    if (plan->last_kind >= PLACE_LINE)
        figures_add(part_of(walk, line, part), tally->of, plan->figures);
    figures_add(part_of(walk, walk->tree->places.items[line - 1].function_place, part), tally->of,
                plan->figures);
}

static bool has_row(const struct walk *walk, uint32_t id)
{
    return walk->tree->places.items[id - 1].key.kind <= walk->sums->plan.last_kind;
}

static void open_places(struct walk *walk, const struct frame_places *frame)
{
    for (uint32_t index = 0; index < frame->count; index++) {
        const uint32_t id = walk->tree->frame_places.items[frame->first + index];
        if (has_row(walk, id) && walk->places[id].open++ == 0)
            walk->places[id].before = walk->running;
    }
}

static void close_places(struct walk *walk, const struct frame_places *frame)
{
    const size_t figures = walk->sums->plan.figures;
    for (uint32_t index = 0; index < frame->count; index++) {
        const uint32_t id = walk->tree->frame_places.items[frame->first + index];
        struct walk_place *place = &walk->places[id];
        if (!has_row(walk, id) || --place->open > 0)
            continue;
        int64_t *total = part_of(walk, id, PART_TOTAL);
        for (size_t figure = 0; figure < figures; figure++)
            saturating_add(&total[figure], walk->running.of[figure] - place->before.of[figure]);
    }
}

static const struct frame_places *places_of(const struct walk *walk, uint32_t frame)
{
    return &walk->tree->frames.items[frame - 1].in[walk->sums->plan.view];
}

/* Charges what the stack itself cost; with no line there, to the unknown frame's. */
static void charge_shares(struct walk *walk, const struct walk_node *node)
{
    if (node->first_share == 0)
        return;
    const struct frame_places *unknown = places_of(walk, walk->tree->unknown_frame);
    const bool is_nameless = node->self_line == 0;
    const uint32_t self = is_nameless ? unknown->self_line : node->self_line;
    if (is_nameless)
        open_places(walk, unknown);
    for (uint32_t id = node->first_share; id != 0; id = walk->shares[id - 1].next) {
        const struct tally *tally = &walk->shares[id - 1].tally;
        figures_add(walk->running.of, tally->of, walk->sums->plan.figures);
        charge_line(walk, self, PART_SELF, tally);
        charge_line(walk, node->own_line != 0 ? node->own_line : self, PART_OWN, tally);
    }
    if (is_nameless)
        close_places(walk, unknown);
}

static void link_share(const struct code_tree *tree, struct walk_node *nodes,
                       struct stack_share *share, uint32_t id)
{
    share->next = nodes[share->stack].first_share;
    nodes[share->stack].first_share = id;
    for (uint32_t stack = share->stack; stack != 0 && !nodes[stack].linked;) {
        const uint32_t caller = tree->stacks.items[stack - 1].caller;
        nodes[stack].linked = true;
        nodes[stack].next_sibling = nodes[caller].first_child;
        nodes[caller].first_child = stack;
        stack = caller;
    }
}

void place_sums_charge(struct place_sums *sums, const struct code_tree *tree,
                       struct walk_room *room, uint32_t group, struct stack_share *shares,
                       size_t count)
{
    ARRAY_RESERVE(&room->nodes, tree->stacks.count + 1);
    ARRAY_RESERVE(&room->places, tree->places.count + 1);
    struct walk_node *nodes = room->nodes.items;
    for (size_t index = 0; index < count; index++)
        link_share(tree, nodes, &shares[index], (uint32_t)index + 1);

    struct walk walk = {.sums = sums,
                        .tree = tree,
                        .places = room->places.items,
                        .number = ++room->walks,
                        .group = group,
                        .shares = shares};
    const struct tree_stack *stacks = tree->stacks.items;
    charge_shares(&walk, &nodes[0]);
    for (uint32_t at = 0; at != 0 || nodes[0].first_child != 0;) {
        const uint32_t child = nodes[at].first_child;
        if (child == 0) {
            close_places(&walk, places_of(&walk, stacks[at - 1].frame));
            nodes[at] = (struct walk_node){0};
            at = stacks[at - 1].caller;
            continue;
        }
        const struct frame_places *frame = places_of(&walk, stacks[child - 1].frame);
        nodes[at].first_child = nodes[child].next_sibling;
        nodes[child].self_line = frame->self_line != 0 ? frame->self_line : nodes[at].self_line;
        nodes[child].own_line = frame->own_line != 0 ? frame->own_line : nodes[at].own_line;
        open_places(&walk, frame);
        charge_shares(&walk, &nodes[child]);
        at = child;
    }
    nodes[0] = (struct walk_node){0};
}

static bool outweighs(const struct place_sums *sums, size_t row, size_t other, size_t figures)
{
    const int64_t *left = place_sums_part(sums, row, PART_TOTAL);
    const int64_t *right = place_sums_part(sums, other, PART_TOTAL);
    for (size_t figure = 0; figure < figures; figure++)
        if (left[figure] != right[figure])
            return left[figure] > right[figure];
    return false;
}

uint32_t *place_sums_lines(const struct place_sums *sums, const struct code_tree *tree,
                           size_t figures_compared)
{
    uint32_t *lines = memory_zeroed(sums->rows.count, sizeof *lines);
    size_t *heaviest = memory_zeroed(sums->rows.count, sizeof *heaviest);
    for (size_t index = 0; index < sums->rows.count; index++) {
        const struct place_row *row = &sums->rows.items[index];
        const struct place *place = &tree->places.items[row->place - 1];
        if (place->key.kind != PLACE_LINE)
            continue;
        lines[index] = place->key.line;
        /* A function has a row wherever one of its lines has. */
        const size_t function =
            map_get(&sums->rows_by_group_and_place, map_pair(row->group, place->function_place)) -
            1;
        if (lines[function] == 0 || outweighs(sums, index, heaviest[function], figures_compared)) {
            lines[function] = place->key.line;
            heaviest[function] = index;
        }
    }
    free(heaviest);
    return lines;
}

void place_sums_free(struct place_sums *sums)
{
    ARRAY_FREE(&sums->rows);
    ARRAY_FREE(&sums->figures);
    map_free(&sums->rows_by_group_and_place);
}

void walk_room_free(struct walk_room *room)
{
    ARRAY_FREE(&room->nodes);
    ARRAY_FREE(&room->places);
}
