/* One walk of a heap's tree of stacks keeps a running total. A place gets what the total grew by
 * while it was on the stack, which counts recursion once and needs no sum per stack. */
#include "analyzer/sink/stacks/code.h"

struct code_row {
    uint32_t heap;
    uint32_t place;
    bool estimated;
    uint32_t line; /* of a function: the one with most bytes */
    int64_t line_bytes;
    struct tally total;
    struct tally self;
    struct tally own;
};

struct walk_node {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t first_share; /* its index plus one */
    uint32_t self_line;
    uint32_t own_line;
    bool linked;
};

struct walk {
    struct code *code;
    uint32_t heap;
    bool estimated;
    const struct stack_share *shares;
    struct tally running;
};

static struct code_row *row_of(struct code *code, uint32_t heap, uint32_t place_id)
{
    struct place *place = &code->places.items[place_id - 1];
    if (place->row == 0 || place->heap != heap) {
        const uint64_t key = map_pair(heap, place_id);
        if (map_add(&code->rows_by_heap_and_place, key, code->rows.count + 1))
            ARRAY_PUSH(&code->rows, (struct code_row){.heap = heap, .place = place_id});
        place->heap = heap;
        place->row = (uint32_t)map_get(&code->rows_by_heap_and_place, key);
    }
    return &code->rows.items[place->row - 1];
}

static void charge_share(struct walk *walk, const struct walk_node *node, const struct tally *tally)
{
    struct code *code = walk->code;
    const uint32_t self = node->self_line;
    const uint32_t own = node->own_line != 0 ? node->own_line : self;
    tally_add(&walk->running, tally);
    tally_add(&row_of(code, walk->heap, self)->self, tally);
    tally_add(&row_of(code, walk->heap, code->places.items[self - 1].function_place)->self, tally);
    tally_add(&row_of(code, walk->heap, own)->own, tally);
    tally_add(&row_of(code, walk->heap, code->places.items[own - 1].function_place)->own, tally);
}

static void open_places(struct walk *walk, const struct code_frame *frame)
{
    for (uint32_t index = 0; index < frame->place_count; index++) {
        const uint32_t id = walk->code->frame_places.items[frame->first_place + index];
        struct place *place = &walk->code->places.items[id - 1];
        if (place->open++ == 0)
            place->before = walk->running;
    }
}

static void close_places(struct walk *walk, const struct code_frame *frame)
{
    for (uint32_t index = 0; index < frame->place_count; index++) {
        const uint32_t id = walk->code->frame_places.items[frame->first_place + index];
        struct place *place = &walk->code->places.items[id - 1];
        if (--place->open > 0)
            continue;
        struct code_row *row = row_of(walk->code, walk->heap, id);
        row->estimated |= walk->estimated;
        for (int figure = 0; figure < TALLY_FIGURES; figure++)
            saturating_add(&row->total.of[figure],
                           walk->running.of[figure] - place->before.of[figure]);
    }
}

/* Charges what was allocated at the stack itself; with no line there, to the unknown frame's. */
static void charge_shares(struct walk *walk, struct walk_node node,
                          const struct code_frame *unknown)
{
    const bool is_nameless = node.self_line == 0;
    if (node.first_share == 0)
        return;
    if (is_nameless) {
        node.self_line = unknown->self_line;
        open_places(walk, unknown);
    }
    for (uint32_t id = node.first_share; id != 0; id = walk->shares[id - 1].next)
        charge_share(walk, &node, &walk->shares[id - 1].tally);
    if (is_nameless)
        close_places(walk, unknown);
}

static const struct code_frame *frame_at(const struct code *code, uint32_t stack)
{
    return &code->frames.items[code->stacks.items[stack - 1].frame - 1];
}

static void link_share(struct code *code, struct stack_share *share, uint32_t id)
{
    struct walk_node *nodes = code->nodes.items;
    share->next = nodes[share->stack].first_share;
    nodes[share->stack].first_share = id;
    for (uint32_t stack = share->stack; stack != 0 && !nodes[stack].linked;) {
        const uint32_t caller = code->stacks.items[stack - 1].caller;
        nodes[stack].linked = true;
        nodes[stack].next_sibling = nodes[caller].first_child;
        nodes[caller].first_child = stack;
        stack = caller;
    }
}

void code_charge(struct code *code, uint32_t heap, bool estimated, struct stack_share *shares,
                 size_t count)
{
    const uint32_t unknown_id = code_unknown_frame(code);
    const struct code_frame *unknown = &code->frames.items[unknown_id - 1];
    ARRAY_RESERVE(&code->nodes, code->stacks.count + 1);
    for (size_t index = 0; index < count; index++)
        link_share(code, &shares[index], (uint32_t)index + 1);

    struct walk walk = {.code = code, .heap = heap, .estimated = estimated, .shares = shares};
    struct walk_node *nodes = code->nodes.items;
    charge_shares(&walk, nodes[0], unknown);
    for (uint32_t at = 0; at != 0 || nodes[0].first_child != 0;) {
        const uint32_t child = nodes[at].first_child;
        if (child == 0) {
            close_places(&walk, frame_at(code, at));
            nodes[at] = (struct walk_node){0};
            at = code->stacks.items[at - 1].caller;
            continue;
        }
        const struct code_frame *frame = frame_at(code, child);
        nodes[at].first_child = nodes[child].next_sibling;
        nodes[child].self_line = frame->self_line != 0 ? frame->self_line : nodes[at].self_line;
        nodes[child].own_line = frame->own_line != 0 ? frame->own_line : nodes[at].own_line;
        open_places(&walk, frame);
        charge_shares(&walk, nodes[child], unknown);
        at = child;
    }
    nodes[0] = (struct walk_node){0};
}

/* A function has a row wherever one of its lines has, so this adds none. */
static void choose_lines(struct code *code)
{
    for (size_t index = 0; index < code->rows.count; index++) {
        const struct code_row row = code->rows.items[index];
        const struct place *place = &code->places.items[row.place - 1];
        if (place->key.kind != PLACE_LINE)
            continue;
        struct code_row *function = row_of(code, row.heap, place->function_place);
        if (function->line == 0 || row.total.of[TALLY_BYTES] > function->line_bytes) {
            function->line = place->key.line;
            function->line_bytes = row.total.of[TALLY_BYTES];
        }
    }
}

void code_write_rows(struct code *code)
{
    choose_lines(code);
    for (size_t index = 0; index < code->rows.count; index++) {
        const struct code_row *row = &code->rows.items[index];
        const struct place_key *key = &code->places.items[row->place - 1].key;
        if (key->kind == PLACE_CALL)
            STORE_INSERT(code->store, "_call_alloc", cell_id(key->function), cell_id(row->heap),
                         cell_integer(row->estimated), cell_integer(row->total.of[TALLY_BYTES]),
                         cell_integer(row->total.of[TALLY_COUNT]));
        else
            STORE_INSERT(
                code->store, "_code_alloc", cell_integer(key->kind), cell_id(key->function),
                cell_id(key->file), cell_id(key->kind == PLACE_LINE ? key->line : row->line),
                cell_id(row->heap), cell_integer(row->estimated),
                TALLY_CELLS(row->total, row->estimated), TALLY_CELLS(row->self, row->estimated),
                TALLY_CELLS(row->own, row->estimated));
    }
}
