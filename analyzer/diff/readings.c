#include "analyzer/diff/readings.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/spans/measuring.h"

#include <string.h>

#define COUNTER_PREFIX "counter:"
#define OUTSIDE "(outside any span)"
#define OF_HEAPS(column) \
    "(SELECT max(" column ") FROM heap WHERE heap.upid = process.upid AND " NOT_MAPPED ")"

/* Where a measure is found. Any other is one of query/counters.h. */
static const struct measure {
    const char *name;
    enum figure_unit unit;
    enum figure figure;      /* in the roll-ups, unless the next two say otherwise */
    const char *of_pass;     /* a column of `pass` */
    const char *of_process;  /* an expression on `process`; such a measure is a peak */
    const char *of_function; /* a column of `function_alloc` */
    const char *own_part;    /* the one that adds up to the whole */
    const char *outside;     /* a column of `process` */
} measures[] = {
    {"total", UNIT_NANOSECONDS, .figure = FIGURE_TOTAL_DUR},
    {"self", UNIT_NANOSECONDS, .figure = FIGURE_SELF_DUR},
    {"calls", UNIT_COUNT, .figure = FIGURE_CALLS},
    {"alloc", UNIT_BYTES, FIGURE_ALLOC_BYTES, .of_function = "alloc_bytes",
     .own_part = "self_alloc_bytes", .outside = "outside_alloc_bytes"},
    {"allocs", UNIT_COUNT, FIGURE_ALLOC_COUNT, .of_function = "alloc_count",
     .own_part = "self_alloc_count", .outside = "outside_alloc_count"},
    {"self-alloc", UNIT_BYTES, FIGURE_SELF_ALLOC_BYTES, .of_function = "self_alloc_bytes",
     .outside = "outside_alloc_bytes"},
    {"self-allocs", UNIT_COUNT, FIGURE_SELF_ALLOC_COUNT, .of_function = "self_alloc_count",
     .outside = "outside_alloc_count"},
    {"top-heap", UNIT_BYTES, .of_pass = "top_heap"},
    {"peak-heap", UNIT_BYTES, .of_pass = "abs_top_heap", .of_process = OF_HEAPS("peak_bytes"),
     .of_function = "peak_bytes"},
    {"retained-heap", UNIT_BYTES, .of_pass = "retained_heap", .of_process = OF_HEAPS("end_bytes"),
     .of_function = "leaked_bytes"},
    {"peak-resident", UNIT_BYTES, .of_process = "peak_resident"},
};

struct reader {
    sqlite3 *db;
    enum diff_key by;
    struct intern_table *texts;
    struct readings *readings;
    struct map by_path_id;
    struct error *error;
};

int64_t readings_combine(bool is_peak, int64_t a, int64_t b)
{
    if (is_peak)
        return a > b ? a : b;
    return figure_add(a, b);
}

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

static void charge(const struct reader *reader, size_t index, int64_t value)
{
    int64_t *have = &reader->readings->list.items[index].value;
    *have = readings_combine(reader->readings->is_peak, *have, value);
}

static void add_outside(struct reader *reader, int64_t value)
{
    if (value == QUERY_UNKNOWN || value == 0)
        return;
    add(reader, OUTSIDE, NULL, value);
    charge(reader, 0, value);
}

/* A name, a detail, the value, and its part of the whole. */
static void take_named(void *context, sqlite3_stmt *row)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (name && row_number(row, 2) != QUERY_UNKNOWN)
        add(context, name, (const char *)sqlite3_column_text(row, 1), row_number(row, 2));
    charge(context, 0, row_number(row, 3));
}

/* Frees the query. */
static bool run(struct reader *reader, char *sql, void (*take)(void *, sqlite3_stmt *),
                void *context)
{
    const bool done = rows_each(reader->db, sql, take, context, reader->error);
    free(sql);
    return done;
}

static bool read_functions(struct reader *reader, const struct measure *measure)
{
    return run(reader,
               memory_format("SELECT function, nullif(heap, 'malloc'), %s, %s FROM function_alloc"
                             " WHERE " NOT_MAPPED,
                             measure->of_function,
                             measure->own_part ? measure->own_part : measure->of_function),
               take_named, reader);
}

/* The whole of a figure without children is the sum over all paths. */
static int64_t whole_of(const struct call_tree *tree, enum figure figure)
{
    if (figure != FIGURE_CALLS && figure != FIGURE_SELF_DUR && figure != FIGURE_SELF_ALLOC_BYTES &&
        figure != FIGURE_SELF_ALLOC_COUNT)
        return tree->nodes[0].cost.figures[figure];
    struct whole whole = whole_unknown();
    for (size_t i = 1; i < tree->count; i++)
        whole_add(&whole, &tree->nodes[i].cost, tree->nodes[i].overlaps && figure != FIGURE_CALLS);
    return whole_cost(&whole).figures[figure];
}

static void add_paths(struct reader *reader, const struct call_tree *tree, enum figure figure)
{
    for (size_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        add(reader, node->name, NULL, node->cost.figures[figure]);
        ARRAY_LAST(&reader->readings->list)->parent = node->parent;
        ARRAY_LAST(&reader->readings->list)->path_id = node->id;
        map_add(&reader->by_path_id, (uint64_t)node->id, i);
    }
}

static bool read_ranking(struct reader *reader, enum figure figure, const struct counter *counter)
{
    const struct ranking_request request = {.by = reader->by == DIFF_BY_DETAIL ? RANK_BY_DETAIL
                                                                               : RANK_BY_NAME};
    struct ranking ranking;
    const bool loaded = ranking_load(reader->db, &request, &ranking, reader->error) &&
                        (!counter || counter_fill_ranking(reader->db, counter, request.by, &ranking,
                                                          reader->error));
    for (size_t i = 0; loaded && i < ranking.count; i++)
        add(reader, ranking.rows[i].name, ranking.rows[i].detail,
            ranking.rows[i].cost.figures[figure]);
    ranking_free(&ranking);
    return loaded;
}

/* With FIGURE_COUNTER and no counter, it gives the names alone. */
static bool read_spans(struct reader *reader, enum figure figure, const struct counter *counter)
{
    struct call_tree tree;
    const bool loaded = call_tree_load(reader->db, &tree, reader->error) &&
                        (!counter || counter_fill_tree(reader->db, counter, &tree, reader->error));
    if (loaded)
        charge(reader, 0, whole_of(&tree, figure));
    if (loaded && reader->by == DIFF_BY_PATH)
        add_paths(reader, &tree, figure);
    call_tree_free(&tree);
    return loaded && (reader->by == DIFF_BY_PATH || read_ranking(reader, figure, counter));
}

static void take_path_peak(void *context, sqlite3_stmt *row)
{
    const struct reader *reader = context;
    charge(reader, map_get(&reader->by_path_id, (uint64_t)row_number(row, 0)), row_number(row, 1));
    charge(reader, 0, row_number(row, 1));
}

static bool read_pass_peaks(struct reader *reader, const char *column)
{
    if (!read_spans(reader, FIGURE_COUNTER, NULL))
        return false;
    if (reader->by == DIFF_BY_PATH)
        return run(reader, memory_format("SELECT path_id, max(%s) FROM pass GROUP BY 1", column),
                   take_path_peak, reader);
    return run(reader,
               memory_format("SELECT %s, max(%s), max(%s) FROM pass GROUP BY 1, 2",
                             reader->by == DIFF_BY_DETAIL
                                 ? "CASE WHEN detail IS NOT NULL THEN name END, detail"
                                 : "name, NULL",
                             column, column),
               take_named, reader);
}

static bool read_peaks(struct reader *reader, const struct measure *measure)
{
    reader->readings->is_peak = true;
    return (!measure->of_pass || read_pass_peaks(reader, measure->of_pass)) &&
           run(reader,
               memory_format("SELECT name, NULL, max(%s), max(%s) FROM process GROUP BY 1",
                             measure->of_process, measure->of_process),
               take_named, reader);
}

static bool read_measure(struct reader *reader, const struct measure *measure)
{
    reader->readings->unit = measure->unit;
    if (reader->by == DIFF_BY_FUNCTION)
        return read_functions(reader, measure);
    if (measure->of_process)
        return read_peaks(reader, measure);
    if (measure->of_pass)
        return read_spans(reader, FIGURE_COUNTER,
                          &(struct counter){.kind = COUNTER_OF_PASSES, .column = measure->of_pass});
    int64_t outside = 0;
    if (!read_spans(reader, measure->figure, NULL) ||
        (measure->outside &&
         !run(reader, memory_format("SELECT CAST(total(%s) AS INT) FROM process", measure->outside),
              row_take_number, &outside)))
        return false;
    add_outside(reader, outside);
    return true;
}

static bool is_listed(const char *name)
{
    char *item = memory_format(", %s,", name);
    const bool listed = !strchr(name, ',') && strstr(", " DIFF_MEASURE_NAMES ",", item) != NULL;
    free(item);
    return listed;
}

static bool read_counter(struct reader *reader, const char *name)
{
    reader->readings->is_counter = !is_listed(name);
    if (strncmp(name, COUNTER_PREFIX, strlen(COUNTER_PREFIX)) == 0)
        name += strlen(COUNTER_PREFIX);
    counter_list counters;
    bool loaded = counters_load(reader->db, &counters, reader->error);
    const struct counter *counter = NULL;
    for (size_t i = 0; !counter && i < counters.count; i++)
        if (strcmp(counters.items[i].name, name) == 0 &&
            (counters.items[i].column == NULL) == reader->readings->is_counter)
            counter = &counters.items[i];
    if (counter) {
        reader->readings->unit = counter->unit;
        reader->readings->is_peak = counter->kind == COUNTER_PEAK;
    }
    loaded = loaded && read_spans(reader, FIGURE_COUNTER, counter);
    if (loaded && counter)
        add_outside(reader, counter->outside);
    counters_free(&counters);
    return loaded;
}

static const struct measure *find_measure(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (strcmp(measures[i].name, name) == 0)
            return &measures[i];
    return NULL;
}

bool readings_load(sqlite3 *db, const struct diff_request *request, struct intern_table *texts,
                   struct readings *readings, struct error *error)
{
    *readings = (struct readings){0};
    const struct measure *measure = find_measure(request->measure);
    if (request->by == DIFF_BY_FUNCTION && !(measure && measure->of_function))
        return error_set(error,
                         "functions are compared on alloc, allocs, self-alloc, self-allocs, "
                         "peak-heap or retained-heap, not on '%s'",
                         request->measure);

    int64_t times_are_cpu = 0;
    if (strcmp(request->measure, "cpu") == 0 &&
        !rows_each(db, "SELECT min(clock = 'cpu') FROM input", row_take_number, &times_are_cpu,
                   error))
        return false;
    if (times_are_cpu == 1)
        measure = find_measure("total");

    struct reader reader = {db, request->by, texts, readings, .error = error};
    add(&reader, "", NULL, QUERY_UNKNOWN);
    const bool loaded =
        measure ? read_measure(&reader, measure) : read_counter(&reader, request->measure);
    map_free(&reader.by_path_id);
    return loaded;
}
