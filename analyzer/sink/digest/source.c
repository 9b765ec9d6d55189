#include "analyzer/sink/digest/source.h"

#include "analyzer/model/function_names.h"

#include <string.h>

static uint32_t name_at(struct intern_table *names, sqlite3_stmt *row, int column)
{
    const char *text = sequence_text(row, column);
    return intern(names, text, strlen(text));
}

void digest_read_names(struct sequence *sql, struct intern_table *names, struct map *by_text_id)
{
    intern(names, UNKNOWN_FUNCTION, strlen(UNKNOWN_FUNCTION));
    sqlite3_stmt *row =
        sequence_query(sql, "SELECT id, text FROM _code_text WHERE text NOT NULL ORDER BY id");
    while (sequence_step(sql, row)) {
        const uint32_t name = name_at(names, row, 1);
        if (by_text_id != NULL)
            map_add(by_text_id, (uint64_t)sqlite3_column_int64(row, 0), name);
    }
    row = sequence_query(sql, "SELECT text FROM _name WHERE id IN (SELECT name FROM _heap)");
    while (sequence_step(sql, row))
        name_at(names, row, 0);
}

size_t digest_count_figures(const struct weights *weights)
{
    size_t count = 0;
    for (const struct measure *each = NULL; (each = weights_next(weights, each, false));)
        count++;
    return count;
}

static void read_frames(struct digest_source *source, struct sequence *sql, bool hides_allocators,
                        struct map *frames_by_id)
{
    struct map names_by_id = {0};
    digest_read_names(sql, &source->names, &names_by_id);
    ARRAY_PUSH(&source->frames, (struct digest_frame){0});
    sqlite3_stmt *row =
        sequence_query(sql,
                       "SELECT id, CASE WHEN NOT (is_allocator AND %d) THEN function"
                       " END FROM _frame ORDER BY id DESC, position DESC",
                       hides_allocators);
    while (sequence_step(sql, row)) {
        const int64_t id = sqlite3_column_int64(row, 0);
        if (map_add(frames_by_id, (uint64_t)id, source->frames.count))
            ARRAY_PUSH(&source->frames,
                       (struct digest_frame){id, (uint32_t)source->frame_names.count, 0});
        const uint64_t name = map_get(&names_by_id, (uint64_t)sqlite3_column_int64(row, 1));
        if (name != 0) {
            ARRAY_PUSH(&source->frame_names, (uint32_t)name);
            ARRAY_LAST(&source->frames)->name_count++;
        }
    }
    map_free(&names_by_id);
}

static int compare_ids(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Only a selection leaves gaps among the ids. */
static uint32_t stack_with(const struct digest_source *source, int64_t id)
{
    const int64_t *ids = source->stack_ids.items;
    const size_t count = source->stack_ids.count;
    if (id >= 0 && (size_t)id < count && (ids[count - 1] == (int64_t)count - 1 || ids[id] == id))
        return (uint32_t)id;
    const int64_t *found = bsearch(&id, ids, count, sizeof id, compare_ids);
    return found != NULL ? (uint32_t)(found - ids) : 0;
}

static void read_stacks(struct digest_source *source, struct sequence *sql,
                        const struct map *frames_by_id)
{
    sqlite3_stmt *row =
        sequence_query(sql, "SELECT id, caller_id, frame_id FROM _stack WHERE id > 0 ORDER BY id");
    while (sequence_step(sql, row)) {
        const struct digest_stack stack = {
            stack_with(source, sqlite3_column_int64(row, 1)),
            (uint32_t)map_get(frames_by_id, (uint64_t)sqlite3_column_int64(row, 2))};
        ARRAY_PUSH(&source->stacks, stack);
        ARRAY_PUSH(&source->stack_ids, sqlite3_column_int64(row, 0));
    }
}

static void read_shares(struct digest_source *source, struct sequence *sql,
                        const struct weights *weights)
{
    enum {
        FIRST_FIGURE = 4
    };
    sqlite3_str *figures = sqlite3_str_new(NULL);
    for (const struct measure *each = NULL; (each = weights_next(weights, each, false));)
        sqlite3_str_appendf(figures, ", %s", each->weight);
    sqlite3_stmt *row =
        sequence_query(sql, "SELECT stack_id, path_id, %s%z FROM %s WHERE %s",
                       weights->has_heaps ? "heap, estimated" : "NULL, NULL",
                       sqlite3_str_finish(figures), weights->views[BY_STACK], weights->usual_rows);
    while (sequence_step(sql, row)) {
        const char *heap = weights->has_heaps ? sequence_text(row, 2) : UNKNOWN_FUNCTION;
        const struct digest_share share = {
            .path = sqlite3_column_int64(row, 1),
            .stack = stack_with(source, sqlite3_column_int64(row, 0)),
            .heap = intern_find(&source->names, heap, strlen(heap)) & INT32_MAX,
            .estimated = sqlite3_column_int(row, 3) != 0};
        ARRAY_PUSH(&source->shares, share);
        for (size_t figure = 0; figure < source->figure_count; figure++) {
            sqlite3_value *value = sqlite3_column_value(row, FIRST_FIGURE + (int)figure);
            ARRAY_PUSH(&source->figures, sqlite3_value_type(value) == SQLITE_NULL
                                             ? QUERY_UNKNOWN
                                             : sqlite3_value_int64(value));
        }
    }
}

void digest_source_read(struct digest_source *source, struct sequence *sql,
                        const struct weights *weights)
{
    source->figure_count = digest_count_figures(weights);
    source->frames.count = source->frame_names.count = 0;
    source->shares.count = source->figures.count = 0;
    struct map frames_by_id = {0};
    read_frames(source, sql, weights->has_heaps, &frames_by_id);
    if (source->stacks.count == 0) {
        ARRAY_PUSH(&source->stacks, (struct digest_stack){0});
        ARRAY_PUSH(&source->stack_ids, 0);
    }
    if (sequence_number(sql, "SELECT 1 FROM %s LIMIT 1", weights->views[BY_STACK])) {
        if (source->stacks.count == 1)
            read_stacks(source, sql, &frames_by_id);
        read_shares(source, sql, weights);
    }
    map_free(&frames_by_id);
}

void digest_source_free(struct digest_source *source)
{
    intern_free(&source->names);
    ARRAY_FREE(&source->frame_names);
    ARRAY_FREE(&source->frames);
    ARRAY_FREE(&source->stacks);
    ARRAY_FREE(&source->stack_ids);
    ARRAY_FREE(&source->shares);
    ARRAY_FREE(&source->figures);
}
