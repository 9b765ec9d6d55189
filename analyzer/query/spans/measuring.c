#include "analyzer/query/spans/measuring.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/spans/pivot.h"

#include <string.h>
#include <sys/param.h>

/* QUERY_UNKNOWN's own number is read as the next one up. */
#define COUNTER_VALUE "max(value, -9223372036854775807)"

/* Where the values are, for one kind of row. Each query gives a value, then a key. */
static const struct source {
    const char *counter_view;
    const char *counter_key;
    const char *pass_key;
    const char *pass_condition; /* so that a sum counts recursion once */
    const char *task_key;
} sources[] = {
    [BY_NAME] = {"span_counter", "span_name, NULL", "name, NULL", "recursion = 0",
                 "t.pass_name, NULL"},
    [BY_DETAIL] = {"detail_counter", "span_name, detail",
                   "CASE WHEN detail IS NOT NULL THEN name END, detail", "recursion < 2",
                   "CASE WHEN p.detail IS NOT NULL THEN p.name END, p.detail"},
    [BY_PATH] = {"path_counter", "path_id", "path_id",
                 "path_id IS NOT (SELECT o.path_id FROM pass o WHERE o.id = pass.parent_id)",
                 "p.path_id"},
};

struct filler {
    sqlite3 *db;
    const struct measure *measure;
    enum origin origin;
    struct error *error;

    struct call_tree *tree;
    struct map nodes_by_id;

    struct ranking *ranking;
    enum figure slot;
    struct intern_table keys;
    size_t *rows_by_key;
};

typedef void take_row(void *context, sqlite3_stmt *row);

static const char *counter_kind(const struct measure *counter)
{
    return counter->combining == COMBINE_MAX ? "peak" : "sum";
}

static bool each_value(struct filler *filler, enum row_key by, take_row *take)
{
    const struct measure *measure = filler->measure;
    const struct source *source = &sources[by];
    switch (filler->origin) {
    case FROM_PASSES:
        return rows_formatted(filler->db, take, filler, filler->error,
                              "SELECT %s, %s FROM pass WHERE %s", measure->source, source->pass_key,
                              measure->combining == COMBINE_SUM ? source->pass_condition : "1");
    case FROM_TASKS:
        return rows_formatted(filler->db, take, filler, filler->error,
                              "SELECT t.%s, %s FROM task t LEFT JOIN pass p ON p.id = t.pass_id",
                              measure->source, source->task_key);
    case FROM_COUNTERS:
        return rows_formatted(
            filler->db, take, filler, filler->error,
            "SELECT " COUNTER_VALUE ", %s FROM %s WHERE counter = %Q AND kind = %Q",
            source->counter_key, source->counter_view, measure->name, counter_kind(measure));
    case FROM_WEIGHTS:
        return by != BY_PATH ||
               rows_formatted(filler->db, take, filler, filler->error,
                              "SELECT %s, path_id FROM %s WHERE %s", measure->weight,
                              measure->weights->views[BY_PATH], measure->weights->usual_rows);
    default:
        return true;
    }
}

static bool each_process(struct filler *filler, take_row *take)
{
    return !filler->measure->of_process ||
           rows_formatted(filler->db, take, filler, filler->error,
                          "SELECT * FROM (SELECT %s AS value, name, NULL FROM process)"
                          " WHERE value IS NOT NULL AND name IS NOT NULL",
                          filler->measure->of_process);
}

/* What a span has before anything is charged to it. */
static void clear(const struct filler *filler, struct cost *cost)
{
    const bool starts_at_0 = filler->measure->combining == COMBINE_SUM &&
                             (filler->origin == FROM_COUNTERS || filler->origin == FROM_WEIGHTS);
    const bool is_time = filler->origin == FROM_ROLL_UPS;
    int64_t *figures = cost->figures;
    figures[FIGURE_OTHER] = is_time ? figures[FIGURE_TOTAL_DUR] : QUERY_UNKNOWN;
    figures[FIGURE_SELF_OTHER] = is_time ? figures[FIGURE_SELF_DUR] : QUERY_UNKNOWN;
    if (starts_at_0)
        figures[filler->slot] = 0;
}

static void charge(const struct filler *filler, struct cost *cost, int64_t value)
{
    int64_t *figure = &cost->figures[filler->slot];
    *figure = measure_add(filler->measure, *figure, value);
}

static void take_node_value(void *context, sqlite3_stmt *row)
{
    const struct filler *filler = context;
    const uint64_t node = map_get(&filler->nodes_by_id, (uint64_t)row_number(row, 1));
    if (node != 0)
        charge(filler, &filler->tree->nodes[node].cost, row_number(row, 0));
}

/* The outermost node with the name in the row's second column; 0 for none. */
static size_t node_of_process(const struct call_tree *tree, sqlite3_stmt *row)
{
    for (size_t i = 1; i < tree->count; i++)
        if (tree->nodes[i].parent == 0 &&
            strcmp(tree->nodes[i].name, (const char *)sqlite3_column_text(row, 1)) == 0)
            return i;
    return 0;
}

static void take_process_value(void *context, sqlite3_stmt *row)
{
    const struct filler *filler = context;
    charge(filler, &filler->tree->nodes[node_of_process(filler->tree, row)].cost,
           row_number(row, 0));
}

/* Parents come first. One that measured itself has its children's share already. */
static void add_children(const struct filler *filler)
{
    const struct measure *measure = filler->measure;
    struct call_node *nodes = filler->tree->nodes;
    const size_t count = filler->tree->count;
    bool *is_whole = memory_zeroed(count, sizeof *is_whole);
    for (size_t i = 0; i < count; i++) {
        const int64_t own = nodes[i].cost.figures[FIGURE_OTHER];
        is_whole[i] =
            (filler->origin == FROM_PASSES || measure->of_process) && own != QUERY_UNKNOWN;
        nodes[i].cost.figures[FIGURE_SELF_OTHER] = own;
    }
    for (size_t i = count - 1; i > 0; i--) {
        struct cost *parent = &nodes[nodes[i].parent].cost;
        const int64_t value = nodes[i].cost.figures[FIGURE_OTHER];
        int64_t *self = &parent->figures[FIGURE_SELF_OTHER];
        if (!is_whole[nodes[i].parent])
            charge(filler, parent, value);
        else if (measure->combining != COMBINE_SUM)
            charge(filler, &nodes[0].cost, value);
        else if (value != QUERY_UNKNOWN)
            *self = MAX(figure_add(*self, -value), 0); /* the clocks tick coarsely */
    }
    free(is_whole);
}

bool measure_fill_tree(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                       struct error *error)
{
    if (measure_is_rolled_up(measure))
        return true;
    struct filler filler = {db, measure, .error = error, .tree = tree, .slot = FIGURE_OTHER};
    if (!measure_origin(db, measure, &filler.origin, error))
        return false;
    for (size_t i = 0; i < tree->count; i++) {
        clear(&filler, &tree->nodes[i].cost);
        if (tree->nodes[i].id != QUERY_UNKNOWN)
            map_add(&filler.nodes_by_id, (uint64_t)tree->nodes[i].id, i);
    }
    const bool loaded =
        each_value(&filler, BY_PATH, take_node_value) && each_process(&filler, take_process_value);
    map_free(&filler.nodes_by_id);
    if (filler.origin != FROM_ROLL_UPS)
        add_children(&filler);
    return loaded;
}

static void add_process_node(void *context, sqlite3_stmt *row)
{
    struct call_tree *tree = ((struct filler *)context)->tree;
    if (node_of_process(tree, row) != 0)
        return;
    tree->nodes = memory_resize(tree->nodes, tree->count + 1, sizeof *tree->nodes);
    tree->nodes[tree->count++] =
        (struct call_node){.id = QUERY_UNKNOWN, .name = row_text(row, 1), .cost = cost_unknown()};
}

bool measure_complete_tree(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                           struct error *error)
{
    const size_t count = tree->count;
    const bool loaded =
        each_process(&(struct filler){db, measure, .error = error, .tree = tree}, add_process_node);
    if (tree->count > count)
        call_tree_sort(tree, FIGURE_TOTAL_DUR, false);
    return loaded && measure_fill_tree(db, measure, tree, error);
}

static char *key_of(const char *name, const char *detail)
{
    return memory_format("%zu %s%s%s", strlen(name), name, detail ? " " : "", detail ? detail : "");
}

static void take_rank_value(void *context, sqlite3_stmt *row)
{
    const struct filler *filler = context;
    const char *name = (const char *)sqlite3_column_text(row, 1);
    if (!name)
        return;
    char *key = key_of(name, (const char *)sqlite3_column_text(row, 2));
    const uint32_t id = intern_find(&filler->keys, key, strlen(key));
    free(key);
    if (id != 0)
        charge(filler, &filler->ranking->rows[filler->rows_by_key[id]].cost, row_number(row, 0));
}

static bool fill_from_tree(const struct filler *filler)
{
    struct call_tree tree;
    const bool loaded = call_tree_load(filler->db, &tree, filler->error) &&
                        measure_fill_tree(filler->db, filler->measure, &tree, filler->error);
    if (loaded)
        pivot_fill_ranking(&tree, filler->measure, filler->ranking);
    call_tree_free(&tree);
    return loaded;
}

bool measure_fill_ranking(sqlite3 *db, const struct measure *measure, enum row_key by,
                          struct ranking *ranking, struct error *error)
{
    if (measure_is_rolled_up(measure))
        return true;
    struct filler filler = {db, measure, .error = error, .ranking = ranking,
                            .slot = measure_slot(measure, by)};
    if (!measure_origin(db, measure, &filler.origin, error))
        return false;
    if (filler.origin == FROM_WEIGHTS && by == BY_DETAIL)
        filler.origin = FROM_NOWHERE;
    if (filler.origin == FROM_WEIGHTS || (filler.origin == FROM_PASSES && measure->self_of))
        return fill_from_tree(&filler);
    filler.rows_by_key = memory_zeroed(ranking->count + 1, sizeof *filler.rows_by_key);
    for (size_t i = 0; i < ranking->count; i++) {
        char *key = key_of(ranking->rows[i].name, ranking->rows[i].detail);
        filler.rows_by_key[intern(&filler.keys, key, strlen(key))] = i;
        free(key);
        clear(&filler, &ranking->rows[i].cost);
    }
    const bool loaded =
        each_value(&filler, by, take_rank_value) && each_process(&filler, take_rank_value);
    intern_free(&filler.keys);
    free(filler.rows_by_key);
    return loaded;
}

static void add_process_row(void *context, sqlite3_stmt *row)
{
    struct ranking *ranking = ((struct filler *)context)->ranking;
    for (size_t i = 0; i < ranking->count; i++)
        if (!ranking->rows[i].detail &&
            strcmp(ranking->rows[i].name, (const char *)sqlite3_column_text(row, 1)) == 0)
            return;
    ranking->rows = memory_resize(ranking->rows, ranking->count + 1, sizeof *ranking->rows);
    ranking->rows[ranking->count++] =
        (struct ranking_row){.name = row_text(row, 1), .cost = cost_unknown()};
    ranking->unlimited_count++;
}

bool measure_complete_ranking(sqlite3 *db, const struct measure *measure, enum row_key by,
                              struct ranking *ranking, struct error *error)
{
    return each_process(&(struct filler){db, measure, .error = error, .ranking = ranking},
                        add_process_row) &&
           measure_fill_ranking(db, measure, by, ranking, error);
}

int64_t measure_whole(const struct measure *measure, const struct call_tree *tree)
{
    const enum figure slot = measure_slot(measure, BY_PATH);
    if (!measure_is_rolled_up(measure))
        return tree->nodes[0].cost.figures[FIGURE_OTHER];
    if (!measure->self_of && !measure->has_no_children)
        return tree->nodes[0].cost.figures[slot];
    struct whole whole = whole_unknown();
    for (size_t i = 1; i < tree->count; i++)
        whole_add(&whole, &tree->nodes[i].cost, tree->nodes[i].overlaps && measure->self_of);
    return whole_cost(&whole).figures[slot];
}

bool measure_outside(sqlite3 *db, const struct measure *measure, int64_t *value,
                     struct error *error)
{
    *value = QUERY_UNKNOWN;
    enum origin origin;
    if (!measure_origin(db, measure, &origin, error))
        return false;
    if (measure->outside)
        return rows_formatted(db, row_take_number, value, error,
                              "SELECT " KNOWN_SUM("%s") " FROM process", measure->outside,
                              measure->outside);
    if (origin == FROM_COUNTERS)
        return rows_formatted(db, row_take_number, value, error,
                              "SELECT max(" COUNTER_VALUE ") FROM span_counter"
                              " WHERE span_name IS NULL AND counter = %Q AND kind = %Q",
                              measure->name, counter_kind(measure));
    return origin != FROM_WEIGHTS ||
           rows_formatted(db, row_take_number, value, error,
                          "SELECT " KNOWN_SUM("%s") " FROM %s WHERE path_id IS NULL AND %s",
                          measure->weight, measure->weight, measure->weights->views[BY_PATH],
                          measure->weights->usual_rows);
}
