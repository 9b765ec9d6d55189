#include "analyzer/export/stack_tree.h"

#include "analyzer/base/saturate.h"
#include "analyzer/base/text/quote.h"
#include "analyzer/query/rows.h"

#include <string.h>

/* Each query of frames gives a row's id, its caller's, a name, a file and a line, callers first.
 * Each query of values gives such an id, and then the values in the order of enum export_value. */

static const char path_frames[] =
    "SELECT id, parent_id, name, NULL, NULL FROM call_tree ORDER BY id";

/* A heap probe gives only bytes with children. */
static const char path_values[] =
    "SELECT id, self_dur, calls, coalesce(self_alloc_bytes, alloc_bytes - CAST((SELECT"
    " total(alloc_bytes) FROM call_tree c WHERE c.parent_id = p.id) AS INT)), self_alloc_count,"
    " NULL, NULL FROM call_tree p WHERE %d OR NOT overlaps"
    " UNION ALL SELECT NULL, NULL, NULL, outside_alloc_bytes, outside_alloc_count, NULL, NULL"
    " FROM process"
    " UNION ALL SELECT path_id, NULL, NULL, NULL, NULL, peak_bytes, leaked_bytes FROM path_alloc"
    " WHERE " NOT_MAPPED;

/* An allocator's own frame has no name here. */
static const char stack_frames[] =
    "SELECT s.id, caller_id, CASE WHEN NOT is_allocator THEN function END, file, line"
    " FROM " FRAMES_OF_BLOCKS " ORDER BY s.id, position DESC";

static const char stack_values[] = "SELECT stack_id, NULL, NULL, alloc_bytes, alloc_count,"
                                   " peak_bytes, leaked_bytes FROM stack_alloc WHERE " NOT_MAPPED;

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
        const char *name = column_text(row, 2);
        struct stack_frame frame = {.name = text_id(tree, *name != '\0' ? name : "(no name)")};
        if (tree->job->options->format == EXPORT_PPROF && *column_text(row, 3) != '\0') {
            frame.file = text_id(tree, column_text(row, 3));
            frame.line = (uint32_t)sqlite3_column_int(row, 4);
        }
        node = child_of(tree, node, frame);
    }
    const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
    map_remove(&tree->nodes_by_row, id);
    if (node != 0)
        map_add(&tree->nodes_by_row, id, node);
}

static void take_values(void *context, sqlite3_stmt *row)
{
    struct stack_tree *tree = context;
    const char *nowhere =
        tree->job->options->by == EXPORT_BY_PATH ? "(outside any span)" : "(unknown)";
    uint32_t node = node_of_row(tree, row, 0);
    if (node == 0)
        node = child_of(tree, 0, (struct stack_frame){.name = text_id(tree, nowhere)});
    for (int value = 0; value < EXPORT_VALUE_COUNT; value++) {
        const int64_t amount = row_number(row, value + 1);
        tree->has[value] |= amount != QUERY_UNKNOWN;
        if (amount > 0)
            saturating_add(&tree->nodes.items[node - 1].values[value], amount);
    }
}

static int64_t number_from(struct export_job *job, const char *sql)
{
    int64_t number = 0;
    job_rows(job, sql, row_take_number, &number);
    return number;
}

static void load_paths(struct stack_tree *tree, struct export_job *job)
{
    job_rows(job, path_frames, take_frame, tree);
    char *sql = sqlite3_mprintf(path_values, job->options->overlapping);
    job_rows(job, sql, take_values, tree);
    sqlite3_free(sql);
    if (!job->options->overlapping &&
        number_from(job, "SELECT count(*) FROM call_tree WHERE overlaps AND self_dur > 0") > 0)
        job_warn(job, "async and side tracks are left out, since others count their time too; "
                      "--overlapping adds them");
}

static void load_stacks(struct stack_tree *tree, struct export_job *job)
{
    job_rows(job, stack_frames, take_frame, tree);
    if (tree->nodes.count == 0)
        job_fail(job, "the inputs have no stacks; record with --alloc sampled or --alloc stacks");
    job_rows(job, stack_values, take_values, tree);
}

static void choose_value(struct stack_tree *tree, struct export_job *job)
{
    tree->chosen = job->options->value;
    if (tree->chosen == EXPORT_FIRST_KNOWN)
        tree->chosen =
            !tree->has[EXPORT_TIME] && tree->has[EXPORT_ALLOC] ? EXPORT_ALLOC : EXPORT_TIME;
    if (!tree->has[tree->chosen])
        job_fail(job, "the inputs give no figure for --value %s", export_value_names[tree->chosen]);
}

bool stack_tree_load(struct stack_tree *tree, struct export_job *job)
{
    *tree = (struct stack_tree){.job = job};
    if (job->options->by == EXPORT_BY_PATH)
        load_paths(tree, job);
    else
        load_stacks(tree, job);
    choose_value(tree, job);
    if (tree->is_cut)
        job_warn(job, "frames from depth %d on are counted as (deeper)", STACK_TREE_MAX_DEPTH);
    if (tree->chosen >= EXPORT_ALLOC &&
        number_from(job, "SELECT count(*) FROM process WHERE estimated") > 0)
        job_warn(job, "allocations were sampled, so these figures are estimates");
    return !job->failed;
}

void stack_tree_free(struct stack_tree *tree)
{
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
