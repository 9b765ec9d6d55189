#include "analyzer/query/code/call_sites.h"

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"

struct sums {
    int64_t cost, companion_cost;
    bool estimated;
};

/* Links are indexes; 0 is the root, and none. */
struct stack_node {
    uint32_t parent, first_child, next_sibling, frame;
    struct sums sums;
};

struct frame_sums {
    uint32_t open; /* how often it lies on the walk's way */
    struct sums sums;
};

struct walk {
    ARRAY(struct stack_node) nodes;
    ARRAY(struct frame_sums) frames;
    struct map nodes_by_id, frames_by_id;
    void (*take)(void *context, const struct call_site *site);
    void *context;
};

static void add_sums(struct sums *sums, struct sums part)
{
    sums->cost = figure_add(sums->cost, part.cost);
    sums->companion_cost = figure_add(sums->companion_cost, part.companion_cost);
    sums->estimated |= part.estimated;
}

static struct sums sums_of(sqlite3_stmt *row, int column)
{
    return (struct sums){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1),
                         sqlite3_column_int(row, column + 2) != 0};
}

static void give(const struct walk *walk, sqlite3_stmt *row, struct sums sums)
{
    const struct call_site site = {sequence_text(row, 0), sequence_text(row, 1),
                                   row_number(row, 2),    sums.cost,
                                   sums.companion_cost,   sums.estimated};
    if (sums.cost > 0 || sums.companion_cost > 0)
        walk->take(walk->context, &site);
}

static void take_summed(void *context, sqlite3_stmt *row)
{
    give(context, row, sums_of(row, 3));
}

static void take_stack(void *context, sqlite3_stmt *row)
{
    struct walk *walk = context;
    const uint64_t frame = (uint64_t)row_number(row, 2);
    if (map_add(&walk->frames_by_id, frame, walk->frames.count))
        ARRAY_PUSH(&walk->frames, (struct frame_sums){0});
    const uint32_t parent = (uint32_t)map_get(&walk->nodes_by_id, (uint64_t)row_number(row, 1));
    const struct stack_node node = {.parent = parent,
                                    .next_sibling = walk->nodes.items[parent].first_child,
                                    .frame = (uint32_t)map_get(&walk->frames_by_id, frame)};
    walk->nodes.items[parent].first_child = (uint32_t)walk->nodes.count;
    map_add(&walk->nodes_by_id, (uint64_t)row_number(row, 0), walk->nodes.count);
    ARRAY_PUSH(&walk->nodes, node);
}

static void take_weights(void *context, sqlite3_stmt *row)
{
    struct walk *walk = context;
    const uint64_t node = map_get(&walk->nodes_by_id, (uint64_t)row_number(row, 0));
    add_sums(&walk->nodes.items[node].sums, sums_of(row, 1));
}

/* Depth first. A frame gets a node's sums as the walk leaves the outermost node that has it. */
static void add_up(struct walk *walk)
{
    struct stack_node *nodes = walk->nodes.items;
    for (uint32_t at = nodes[0].first_child; at != 0;) {
        walk->frames.items[nodes[at].frame].open++;
        uint32_t next = nodes[at].first_child;
        for (; next == 0 && at != 0; at = nodes[at].parent) {
            struct frame_sums *frame = &walk->frames.items[nodes[at].frame];
            if (--frame->open == 0)
                add_sums(&frame->sums, nodes[at].sums);
            add_sums(&nodes[nodes[at].parent].sums, nodes[at].sums);
            next = nodes[at].next_sibling;
        }
        at = next;
    }
}

static void take_frame(void *context, sqlite3_stmt *row)
{
    const struct walk *walk = context;
    const uint64_t frame = map_get(&walk->frames_by_id, (uint64_t)row_number(row, 3));
    give(walk, row, walk->frames.items[frame].sums);
}

bool call_sites_each(sqlite3 *db, const struct measure *measure,
                     void (*take)(void *context, const struct call_site *site), void *context,
                     struct error *error)
{
    const struct weights *weights = measure->weights;
    const char *companion = measure_companion(measure)->weight;
    struct walk walk = {.take = take, .context = context};
    if (!stacks_tell_call_sites(measure))
        return rows_formatted(db, take_summed, &walk, error,
                              "SELECT module, build_id, address, %s, %s, estimated FROM %s",
                              measure->weight, companion, weights->call_sites);
    ARRAY_PUSH(&walk.nodes, (struct stack_node){0});
    ARRAY_PUSH(&walk.frames, (struct frame_sums){0});
    bool loaded = rows_each(db, "SELECT id, caller_id, frame_id FROM stack ORDER BY id", take_stack,
                            &walk, error) &&
                  rows_formatted(db, take_weights, &walk, error,
                                 "SELECT stack_id, %s, %s, %s FROM %s WHERE %s", measure->weight,
                                 companion, weights->has_heaps ? "estimated" : "0",
                                 weights->views[BY_STACK], weights->usual_rows);
    add_up(&walk);
    loaded = loaded && rows_each(db,
                                 "SELECT path, build_id, address, f.id FROM frame f"
                                 " JOIN (SELECT DISTINCT id, path, build_id FROM module) m"
                                 " ON m.id = module_id WHERE position = 0",
                                 take_frame, &walk, error);
    ARRAY_FREE(&walk.nodes);
    ARRAY_FREE(&walk.frames);
    map_free(&walk.nodes_by_id);
    map_free(&walk.frames_by_id);
    return loaded;
}
