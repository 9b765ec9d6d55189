#include "analyzer/diff/readings.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/code/ranking.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/spans/measuring.h"

#include <math.h>
#include <string.h>

struct reader {
    sqlite3 *db;
    const struct measure *measure;
    enum row_key by;
    struct intern_table *texts;
    struct readings *readings;
    struct error *error;
};

static void add(struct reader *reader, const char *name, const char *detail, int64_t value)
{
    ARRAY_PUSH(&reader->readings->list,
               (struct reading){
                   .name = intern(reader->texts, name, strlen(name)),
                   .detail = detail ? intern(reader->texts, detail, strlen(detail)) : 0,
                   .path_id = QUERY_UNKNOWN,
                   .value = value,
               });
}

static void add_to_whole(const struct reader *reader, int64_t value)
{
    int64_t *whole = &reader->readings->list.items[0].value;
    *whole = measure_add(reader->measure, *whole, value);
}

/* A stack is known by its functions alone, since lines move from one version to the next. */
static void add_code(struct reader *reader, const struct code_entry *entry, int64_t value)
{
    const struct code_location *place = entry->frames.items;
    sqlite3_str *name = sqlite3_str_new(NULL);
    for (size_t depth = 0; depth < entry->frames.count; depth++)
        sqlite3_str_appendf(name, "%s%s", depth > 0 ? " < " : "", place[depth].function);
    if (reader->by == BY_LINE && place->file != NULL)
        sqlite3_str_appendf(name, place->line > 0 ? " at %s:%lld" : " at %s", place->file,
                            (long long)place->line);
    char *text = sqlite3_str_finish(name);
    add(reader, text ? text : "", code_entry_heap(entry), value);
    sqlite3_free(text);
}

static bool read_code(struct reader *reader)
{
    const struct code_request request = {reader->by, reader->measure, .keeps_callers = true,
                                         .omits_recorder = true};
    const enum figure figure = measure_figure(reader->measure);
    struct code_ranking ranking;
    const bool loaded = code_ranking_load(reader->db, &request, &ranking, reader->error);
    for (size_t i = 0; loaded && i < ranking.rows.count; i++)
        if (ranking.rows.items[i].figures[figure] != QUERY_UNKNOWN)
            add_code(reader, &ranking.rows.items[i], ranking.rows.items[i].figures[figure]);
    if (reader->readings->list.count > 1)
        add_to_whole(reader, ranking.whole[figure]);
    code_ranking_free(&ranking);
    return loaded;
}

static void take_file(void *context, sqlite3_stmt *row)
{
    add(context, sequence_text(row, 0), NULL, row_number(row, 1));
    add_to_whole(context, row_number(row, 1));
}

/* A profile's path starts with its input's directory, which differs between the sides. */
static bool read_files(struct reader *reader)
{
    return rows_formatted(
        reader->db, take_file, reader, reader->error,
        "WITH RECURSIVE top(directory) AS (SELECT min(path) || '/' FROM input UNION ALL"
        "  SELECT rtrim(substr(directory, 1, length(directory) - 1), replace(directory, '/', ''))"
        "  FROM top WHERE (SELECT substr(max(path), 1, length(directory)) FROM input) != "
        "directory),"
        " shared(size) AS (SELECT min(length(directory)) FROM top)"
        " SELECT substr(file, 1 + size * (file IN (SELECT path FROM input))), %s"
        " FROM build_unit, shared",
        reader->measure->of_file);
}

static void add_paths(struct reader *reader, const struct call_tree *tree)
{
    const enum figure slot = measure_slot(reader->measure, BY_PATH);
    for (size_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        add(reader, node->name, NULL, node->cost.figures[slot]);
        ARRAY_LAST(&reader->readings->list)->parent = node->parent;
        ARRAY_LAST(&reader->readings->list)->path_id = node->id;
    }
}

static bool read_ranking(struct reader *reader)
{
    const struct measure *measure = reader->measure;
    const enum figure slot = measure_slot(measure, reader->by);
    const struct ranking_request request = {.by = reader->by,
                                            .percentiles = measure->origin == FROM_HISTOGRAM};
    struct ranking ranking;
    const bool loaded =
        ranking_load(reader->db, &request, &ranking, reader->error) &&
        measure_complete_ranking(reader->db, measure, reader->by, &ranking, reader->error);
    for (size_t i = 0; loaded && i < ranking.count; i++) {
        const struct ranking_row *row = &ranking.rows[i];
        add(reader, row->name, row->detail, row->cost.figures[slot]);
        if (request.percentiles)
            add_to_whole(reader, row->cost.figures[slot]);
    }
    ranking_free(&ranking);
    return loaded;
}

/* What only processes have needs none of the paths. */
static bool load_tree(const struct reader *reader, struct call_tree *tree)
{
    if (reader->measure->origin != FROM_NOWHERE || reader->measure->of_process == NULL)
        return call_tree_load(reader->db, tree, reader->error);
    *tree = (struct call_tree){memory_zeroed(1, sizeof *tree->nodes), 1};
    tree->nodes[0] = call_tree_root();
    return true;
}

static bool read_spans(struct reader *reader)
{
    struct call_tree tree;
    int64_t outside = QUERY_UNKNOWN;
    bool loaded = load_tree(reader, &tree) &&
                  measure_complete_tree(reader->db, reader->measure, &tree, reader->error) &&
                  measure_outside(reader->db, reader->measure, &outside, reader->error);
    if (loaded)
        add_to_whole(reader, measure_whole(reader->measure, &tree));
    if (loaded && reader->by == BY_PATH)
        add_paths(reader, &tree);
    call_tree_free(&tree);
    loaded = loaded && (reader->by == BY_PATH || read_ranking(reader));
    if (outside != QUERY_UNKNOWN && outside != 0) {
        add(reader, "(outside any span)", NULL, outside);
        add_to_whole(reader, outside);
    }
    return loaded;
}

/* A row's samples are a binomial draw from all of them. */
static bool add_sampling_error(const struct reader *reader)
{
    const struct measure *measure = reader->measure;
    if (measure->weights == NULL || measure->weights->has_heaps || measure_is_wait(measure))
        return true;
    enum origin origin = FROM_WEIGHTS;
    struct time_facts time;
    if ((!key_is_code(reader->by) &&
         !measure_origin(reader->db, measure, &origin, reader->error)) ||
        !time_facts_load(reader->db, &time, reader->error))
        return false;
    if (origin != FROM_WEIGHTS || time.samples <= 0)
        return true;
    const double all = (double)(measure->unit == UNIT_COUNT ? time.samples : time.sampled_dur);
    const double each = all / (double)time.samples;
    for (size_t i = 0; i < reader->readings->list.count; i++) {
        struct reading *reading = &reader->readings->list.items[i];
        const double value = (double)reading->value;
        if (reading->value > 0)
            reading->variance = each * (value * (1 - fmin(value / all, 1)) + each);
    }
    return true;
}

bool readings_load(sqlite3 *db, const struct measure *measure, enum row_key by,
                   struct intern_table *texts, struct readings *readings, struct error *error)
{
    *readings = (struct readings){0};
    struct reader reader = {db, measure, by, texts, readings, error};
    add(&reader, "", NULL, QUERY_UNKNOWN);
    if (by == BY_FILE)
        return read_files(&reader);
    return (key_is_code(by) ? read_code(&reader) : read_spans(&reader)) &&
           add_sampling_error(&reader);
}
