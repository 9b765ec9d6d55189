#include "analyzer/query/spans/measuring.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>
#include <sys/param.h>

static const struct counter measured[] = {
    {(char[]){"cpu"}, COUNTER_OF_PASSES, UNIT_NANOSECONDS, "cpu_dur", QUERY_UNKNOWN, false},
    {(char[]){"user"}, COUNTER_OF_PASSES, UNIT_NANOSECONDS, "user_dur", QUERY_UNKNOWN, false},
    {(char[]){"idle"}, COUNTER_OF_PASSES, UNIT_NANOSECONDS, "idle_dur", QUERY_UNKNOWN, false},
    {(char[]){"gc"}, COUNTER_OF_PASSES, UNIT_NANOSECONDS, "gc_dur", QUERY_UNKNOWN, false},
    {(char[]){"task-time"}, COUNTER_OF_TASKS, UNIT_NANOSECONDS, "dur", QUERY_UNKNOWN, false},
    {(char[]){"task-cpu"}, COUNTER_OF_TASKS, UNIT_NANOSECONDS, "cpu_dur", QUERY_UNKNOWN, false},
    {(char[]){"task-alloc"}, COUNTER_OF_TASKS, UNIT_BYTES, "alloc_bytes", QUERY_UNKNOWN, false},
};

static const struct counter of_the_heap[] = {
    {(char[]){"top-heap"}, COUNTER_OF_PASSES, UNIT_BYTES, "top_heap", QUERY_UNKNOWN, false},
    {(char[]){"abs-top-heap"}, COUNTER_OF_PASSES, UNIT_BYTES, "abs_top_heap", QUERY_UNKNOWN, true},
    {(char[]){"retained-heap"}, COUNTER_OF_PASSES, UNIT_BYTES, "retained_heap", QUERY_UNKNOWN,
     true},
};

/* QUERY_UNKNOWN's own number is read as the next one up. */
#define VALUE "max(value, -9223372036854775807)"

static void take_counter(void *context, sqlite3_stmt *row)
{
    counter_list *counters = context;
    ARRAY_PUSH(counters, (struct counter){.name = row_text(row, 0),
                                          .kind = row_number(row, 1) ? COUNTER_PEAK : COUNTER_SUM,
                                          .unit = UNIT_COUNT,
                                          .outside = row_number(row, 2)});
}

static bool load_if_given(sqlite3 *db, struct counter counter, counter_list *counters,
                          struct error *error)
{
    char *sql = memory_format("SELECT 1 FROM %s WHERE %s IS NOT NULL LIMIT 1",
                              counter.kind == COUNTER_OF_TASKS ? "task" : "pass", counter.column);
    int64_t given = 0;
    const bool loaded = rows_each(db, sql, row_take_number, &given, error);
    free(sql);
    if (given) {
        counter.name = memory_format("%s", counter.name);
        ARRAY_PUSH(counters, counter);
    }
    return loaded;
}

bool counters_load(sqlite3 *db, counter_list *counters, struct error *error)
{
    *counters = (counter_list){0};
    bool loaded = rows_each(db,
                            "SELECT counter, kind = 'peak',"
                            " max(CASE WHEN span_name IS NULL THEN " VALUE " END)"
                            " FROM span_counter GROUP BY 1, 2 ORDER BY 1, 2",
                            take_counter, counters, error);
    for (size_t i = 0; loaded && i < COUNT_OF(measured); i++)
        loaded = load_if_given(db, measured[i], counters, error);
    return loaded;
}

bool counters_add_heap(sqlite3 *db, counter_list *counters, struct error *error)
{
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(of_the_heap); i++)
        loaded = load_if_given(db, of_the_heap[i], counters, error);
    return loaded;
}

void counters_free(counter_list *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        free(counters->items[i].name);
    ARRAY_FREE(counters);
}

const struct counter *counters_find(const counter_list *counters, const char *name)
{
    for (size_t i = 0; i < counters->count; i++)
        if (strcmp(counters->items[i].name, name) == 0)
            return &counters->items[i];
    return NULL;
}

int64_t counter_add(const struct counter *counter, int64_t a, int64_t b)
{
    if (counter->kind == COUNTER_PEAK || counter->is_level)
        return a > b ? a : b;
    return figure_add(a, b);
}

/* Where a counter's values are, for one kind of row. Each query gives a value, then a key. */
struct source {
    const char *view;
    const char *key;
    const char *pass_key;
    const char *pass_condition; /* so that recursion counts once */
    const char *task_key;
};

static const struct source by_path = {
    "path_counter", "path_id", "path_id",
    "path_id IS NOT (SELECT o.path_id FROM pass o WHERE o.id = pass.parent_id)", "p.path_id"};

static const struct source by_rank[] = {
    [RANK_BY_NAME] = {"span_counter", "span_name, NULL", "name, NULL", "recursion = 0",
                      "t.pass_name, NULL"},
    [RANK_BY_DETAIL] = {"detail_counter", "span_name, detail", "name, detail", "recursion < 2",
                        "p.name, p.detail"},
};

static bool each_value(sqlite3 *db, const struct counter *counter, const struct source *source,
                       void (*take)(void *context, sqlite3_stmt *row), void *context,
                       struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    if (counter->kind == COUNTER_OF_PASSES)
        sqlite3_str_appendf(sql, "SELECT %s, %s FROM pass WHERE %s", counter->column,
                            source->pass_key, source->pass_condition);
    else if (counter->kind == COUNTER_OF_TASKS)
        sqlite3_str_appendf(sql, "SELECT t.%s, %s FROM task t LEFT JOIN pass p ON p.id = t.pass_id",
                            counter->column, source->task_key);
    else
        sqlite3_str_appendf(sql, "SELECT " VALUE ", %s FROM %s WHERE counter = %Q AND kind = %Q",
                            source->key, source->view, counter->name,
                            counter->kind == COUNTER_PEAK ? "peak" : "sum");
    char *text = sqlite3_str_finish(sql);
    const bool loaded = rows_each(db, text, take, context, error);
    sqlite3_free(text);
    return loaded;
}

static int64_t *slot_of(struct cost *cost)
{
    return &cost->figures[FIGURE_COUNTER];
}

static void clear(const struct counter *counter, struct cost *cost)
{
    *slot_of(cost) = counter->kind == COUNTER_SUM ? 0 : QUERY_UNKNOWN;
}

static void charge(const struct counter *counter, struct cost *cost, int64_t value)
{
    *slot_of(cost) = counter_add(counter, *slot_of(cost), value);
}

struct tree_filler {
    const struct counter *counter;
    struct call_node *nodes;
    struct map nodes_by_id;
};

static void take_node_value(void *context, sqlite3_stmt *row)
{
    const struct tree_filler *filler = context;
    const uint64_t node = map_get(&filler->nodes_by_id, (uint64_t)row_number(row, 1));
    if (node != 0)
        charge(filler->counter, &filler->nodes[node].cost, row_number(row, 0));
}

bool counter_fill_tree(sqlite3 *db, const struct counter *counter, struct call_tree *tree,
                       struct error *error)
{
    struct call_node *nodes = tree->nodes;
    struct tree_filler filler = {.counter = counter, .nodes = nodes};
    clear(counter, &nodes[0].cost);
    for (size_t i = 1; i < tree->count; i++) {
        clear(counter, &nodes[i].cost);
        map_add(&filler.nodes_by_id, (uint64_t)nodes[i].id, i);
    }
    const bool loaded = each_value(db, counter, &by_path, take_node_value, &filler, error);
    map_free(&filler.nodes_by_id);

    /* Parents come first. One that measured itself has its children's share already. */
    bool *is_whole = memory_zeroed(tree->count, sizeof *is_whole);
    for (size_t i = 0; i < tree->count; i++) {
        const int64_t own = *slot_of(&nodes[i].cost);
        is_whole[i] = counter->kind == COUNTER_OF_PASSES && own != QUERY_UNKNOWN;
        nodes[i].cost.figures[FIGURE_SELF_COUNTER] = own;
    }
    for (size_t i = tree->count - 1; i > 0; i--) {
        struct cost *parent = &nodes[nodes[i].parent].cost;
        const int64_t value = *slot_of(&nodes[i].cost);
        int64_t *self = &parent->figures[FIGURE_SELF_COUNTER];
        if (!is_whole[nodes[i].parent])
            charge(counter, parent, value);
        else if (value != QUERY_UNKNOWN)
            *self = MAX(figure_add(*self, -value), 0); /* the clocks tick coarsely */
    }
    free(is_whole);
    return loaded;
}

struct ranking_filler {
    const struct counter *counter;
    struct ranking_row *rows;
    struct intern_table keys;
    size_t *rows_by_key;
};

static char *key_of(const char *name, const char *detail)
{
    return memory_format("%zu %s%s%s", strlen(name), name, detail ? " " : "", detail ? detail : "");
}

static void take_rank_value(void *context, sqlite3_stmt *row)
{
    const struct ranking_filler *filler = context;
    const char *name = (const char *)sqlite3_column_text(row, 1);
    if (!name)
        return;
    char *key = key_of(name, (const char *)sqlite3_column_text(row, 2));
    const uint32_t id = intern_find(&filler->keys, key, strlen(key));
    free(key);
    if (id != 0)
        charge(filler->counter, &filler->rows[filler->rows_by_key[id]].cost, row_number(row, 0));
}

bool counter_fill_ranking(sqlite3 *db, const struct counter *counter, enum ranking_key by,
                          struct ranking *ranking, struct error *error)
{
    struct ranking_filler filler = {.counter = counter, .rows = ranking->rows};
    filler.rows_by_key = memory_zeroed(ranking->count + 1, sizeof *filler.rows_by_key);
    for (size_t i = 0; i < ranking->count; i++) {
        char *key = key_of(ranking->rows[i].name, ranking->rows[i].detail);
        filler.rows_by_key[intern(&filler.keys, key, strlen(key))] = i;
        free(key);
        clear(counter, &ranking->rows[i].cost);
    }
    const bool loaded = each_value(db, counter, &by_rank[by], take_rank_value, &filler, error);
    intern_free(&filler.keys);
    free(filler.rows_by_key);
    return loaded;
}
