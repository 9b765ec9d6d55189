#include "analyzer/export/stack_tree.h"

#include "analyzer/base/text/quote.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/spans/measuring.h"

#include <string.h>

/* As stacks_frames_query(). */
static const char path_frames[] =
    "SELECT id, parent_id, name, NULL, NULL FROM call_tree ORDER BY id";

static uint32_t text_id(struct stack_tree *tree, const char *text)
{
    char *inert = quote_inert_copy(text);
    const uint32_t id = intern(&tree->texts, inert, strlen(inert));
    free(inert);
    return id;
}

static uint32_t child_of(struct stack_tree *tree, uint32_t parent, struct stack_frame frame)
{
    const uint32_t depth = parent != 0 ? tree->nodes.items[parent - 1].depth + 1 : 1;
    if (depth > STACK_TREE_MAX_DEPTH)
        return parent;
    if (depth == STACK_TREE_MAX_DEPTH) {
        frame = (struct stack_frame){.name = text_id(tree, "(deeper)")};
        tree->is_cut = true;
    }
    const uint32_t frame_id = intern(&tree->frame_ids, (const char *)&frame, sizeof frame);
    if (frame_id > tree->frames.count)
        ARRAY_PUSH(&tree->frames, frame);
    const uint64_t key = map_pair(parent, frame_id);
    if (map_add(&tree->node_ids, key, tree->nodes.count + 1))
        ARRAY_PUSH(&tree->nodes, (struct stack_node){parent, frame_id, depth, {0}});
    return (uint32_t)map_get(&tree->node_ids, key);
}

static uint32_t node_of_row(const struct stack_tree *tree, sqlite3_stmt *row, int column)
{
    return (uint32_t)map_get(&tree->nodes_by_row, (uint64_t)sqlite3_column_int64(row, column));
}

static void take_frame(void *context, sqlite3_stmt *row)
{
    struct stack_tree *tree = context;
    /* A stack with inlined functions has several rows. */
    uint32_t node = node_of_row(tree, row, 0);
    node = node != 0 ? node : node_of_row(tree, row, 1);
    if (sqlite3_column_type(row, 2) != SQLITE_NULL) {
        const char *name = sequence_text(row, 2);
        struct stack_frame frame = {.name = text_id(tree, *name != '\0' ? name : "(no name)")};
        if (tree->job->options->format->has_lines && *sequence_text(row, 3) != '\0') {
            frame.file = text_id(tree, sequence_text(row, 3));
            frame.line = (uint32_t)sqlite3_column_int(row, 4);
        }
        node = child_of(tree, node, frame);
    }
    const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
    map_remove(&tree->nodes_by_row, id);
    if (node != 0)
        map_add(&tree->nodes_by_row, id, node);
}

/* `row` is the id of a path or a stack. */
static void charge(struct stack_tree *tree, int64_t row, size_t column, int64_t amount)
{
    tree->columns[column].is_given |= amount != QUERY_UNKNOWN;
    if (amount == QUERY_UNKNOWN || amount == 0 ||
        (amount < 0 && !tree->columns[column].measure->is_signed))
        return;
    const char *nowhere = tree->job->options->by == BY_PATH ? "(outside any span)" : "(unknown)";
    uint32_t node = (uint32_t)map_get(&tree->nodes_by_row, (uint64_t)row);
    if (node == 0)
        node = child_of(tree, 0, (struct stack_frame){.name = text_id(tree, nowhere)});
    int64_t *value = &tree->nodes.items[node - 1].values[column];
    *value = figure_add(*value, amount);
}

static int64_t number_from(struct export_job *job, const char *sql)
{
    int64_t number = 0;
    job_rows(job, sql, row_take_number, &number);
    return number;
}

/* Fails the job with the error of a query that did not succeed. */
static bool holds(struct export_job *job, bool succeeded, const struct error *error)
{
    if (!succeeded)
        job_fail(job, "%s", error->message);
    return !job->failed;
}

/* A heap probe gives only bytes with children. */
static int64_t own_part(const struct call_tree *paths, size_t index, const struct measure *measure)
{
    const struct call_node *node = &paths->nodes[index];
    const enum figure total = measure_total_slot(measure);
    int64_t own = node->cost.figures[measure_self_slot(measure)];
    if (own != QUERY_UNKNOWN || measure->outside == NULL ||
        node->cost.figures[total] == QUERY_UNKNOWN)
        return own;
    own = node->cost.figures[total];
    for (uint32_t child = node->first_child; child != 0; child = paths->nodes[child].next_sibling)
        if (paths->nodes[child].cost.figures[total] > 0)
            own = figure_add(own, -paths->nodes[child].cost.figures[total]);
    return own;
}

static void charge_paths(struct stack_tree *tree, struct call_tree *paths, size_t column)
{
    struct export_job *job = tree->job;
    const struct measure *measure = tree->columns[column].measure;
    struct error error;
    enum origin origin = FROM_NOWHERE;
    int64_t outside = QUERY_UNKNOWN;
    if (!holds(job, measure_origin(job->db, measure, &origin, &error), &error) ||
        (column != tree->chosen && !measure_is_rolled_up(measure) && origin != FROM_WEIGHTS) ||
        !holds(job,
               measure_fill_tree(job->db, measure, paths, &error) &&
                   measure_outside(job->db, measure, &outside, &error),
               &error))
        return;
    for (size_t i = 1; i < paths->count; i++)
        if (job->options->overlapping || !paths->nodes[i].overlaps || origin == FROM_WEIGHTS)
            charge(tree, paths->nodes[i].id, column, own_part(paths, i, measure));
    charge(tree, 0, column, outside);
}

static void load_paths(struct stack_tree *tree, struct export_job *job)
{
    struct call_tree paths = {0};
    struct error error;
    job_rows(job, path_frames, take_frame, tree);
    holds(job, call_tree_load(job->db, &paths, &error), &error);
    for (size_t column = 0; column < tree->column_count && !job->failed; column++)
        charge_paths(tree, &paths, column);
    call_tree_free(&paths);
    if (!job->options->overlapping &&
        number_from(job, "SELECT count(*) FROM call_tree WHERE overlaps AND self_dur > 0") > 0)
        job_warn(job, "async and side tracks are left out, since others count their time too; "
                      "--overlapping adds them");
}

static void take_weights(void *context, sqlite3_stmt *row)
{
    struct stack_tree *tree = context;
    for (size_t column = 0; column < tree->column_count; column++)
        charge(tree, sqlite3_column_int64(row, 0), column, row_number(row, (int)column + 1));
}

static void load_stacks(struct stack_tree *tree, struct export_job *job)
{
    const struct weights *weights = tree->columns[tree->chosen].measure->weights;
    char *sql = stacks_frames_query(weights);
    job_rows(job, sql, take_frame, tree);
    sqlite3_free(sql);
    if (tree->nodes.count == 0 && weights->recorded_by != NULL)
        job_fail(job, "the inputs have no stacks; record with %s", weights->recorded_by);
    sqlite3_str *query = sqlite3_str_new(NULL);
    sqlite3_str_appendall(query, "SELECT stack_id");
    for (size_t column = 0; column < tree->column_count; column++)
        sqlite3_str_appendf(query, ", %s", tree->columns[column].measure->weight);
    sqlite3_str_appendf(query, " FROM %s WHERE %s", weights->views[BY_STACK], weights->usual_rows);
    sql = sqlite3_str_finish(query);
    job_rows(job, sql, take_weights, tree);
    sqlite3_free(sql);
}

/* NULL once the job has failed. A counter yields its name to a measure. */
static const struct measure *find_value(struct stack_tree *tree, struct export_job *job)
{
    const char *word = job->options->value;
    const enum row_key by = job->options->by;
    const struct measure *measure =
        word != NULL ? measure_find(word, by) : &measures[FIGURE_TOTAL_DUR];
    struct error error;
    if (word == NULL && by == BY_STACK)
        holds(job, measure_of_code(job->db, &measure, &error), &error);
    if (measure == NULL && by == BY_PATH &&
        holds(job, counters_load(job->db, &tree->counters, &error), &error))
        measure = counters_find(&tree->counters, word);
    if (measure == NULL || measure->combining != COMBINE_SUM) {
        job_fail(job, "--value: '%s' is nothing that adds up here; choose a counter or one of %s",
                 word, measure_names(by, true).text);
        return NULL;
    }
    return job->failed ? NULL : measure_total(measure);
}

static void add_column(struct stack_tree *tree, const struct measure *measure)
{
    tree->columns[tree->column_count++] = (struct stack_column){
        measure, .type = text_id(tree, measure->pprof ? measure->pprof : measure->name)};
}

static size_t column_of(struct stack_tree *tree, const struct measure *measure)
{
    size_t column = 0;
    while (column < tree->column_count && tree->columns[column].measure != measure)
        column++;
    if (column == tree->column_count)
        add_column(tree, measure);
    return column;
}

/* A profile has several values at once, and spans' time comes first. */
static void choose_columns(struct stack_tree *tree, const struct measure *chosen)
{
    const bool by_path = tree->job->options->by == BY_PATH;
    if (by_path)
        add_column(tree, &measures[FIGURE_TOTAL_DUR]);
    EACH_MEASURE (measure)
        if (measure->pprof != NULL && (by_path || measure->weights == chosen->weights) &&
            tree->column_count < STACK_TREE_MAX_COLUMNS - 1)
            column_of(tree, measure);
    tree->chosen = column_of(tree, chosen);
}

/* Without times, the first weight that the paths have. */
static void settle_value(struct stack_tree *tree, struct export_job *job)
{
    const char *word = job->options->value;
    for (size_t column = 0; word == NULL && column < tree->column_count; column++)
        if (!tree->columns[tree->chosen].is_given && tree->columns[column].is_given &&
            tree->columns[column].measure->weights != NULL)
            tree->chosen = column;
    if (!tree->columns[tree->chosen].is_given)
        job_fail(job, "the inputs give no figure for --value %s",
                 word != NULL ? word : tree->columns[tree->chosen].measure->name);
}

bool stack_tree_load(struct stack_tree *tree, struct export_job *job)
{
    *tree = (struct stack_tree){.job = job};
    const struct measure *value = find_value(tree, job);
    if (value == NULL)
        return false;
    choose_columns(tree, value);
    if (job->options->by == BY_PATH)
        load_paths(tree, job);
    else
        load_stacks(tree, job);
    settle_value(tree, job);
    if (tree->is_cut)
        job_warn(job, "frames from depth %d on are counted as (deeper)", STACK_TREE_MAX_DEPTH);
    const struct weights *weights = tree->columns[tree->chosen].measure->weights;
    if (weights != NULL && weights->has_heaps &&
        number_from(job, "SELECT count(*) FROM process WHERE estimated") > 0)
        job_warn(job, "allocations were sampled, so these figures are estimates");
    return !job->failed;
}

void stack_tree_free(struct stack_tree *tree)
{
    measures_free(&tree->counters);
    intern_free(&tree->texts);
    intern_free(&tree->frame_ids);
    ARRAY_FREE(&tree->frames);
    ARRAY_FREE(&tree->nodes);
    map_free(&tree->node_ids);
    map_free(&tree->nodes_by_row);
}

size_t stack_tree_frames(const struct stack_tree *tree, const struct stack_node *node,
                         uint32_t frames[STACK_TREE_MAX_DEPTH])
{
    size_t count = 0;
    frames[count++] = node->frame;
    while (node->parent != 0) {
        node = &tree->nodes.items[node->parent - 1];
        frames[count++] = node->frame;
    }
    return count;
}
