#include "analyzer/query/given.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

static void take_counter(void *context, sqlite3_stmt *row)
{
    measure_list *list = context;
    char *name = row_text(row, 0);
    const struct measure counter = measure_of_counter(name, row_number(row, 1) > 0);
    for (size_t i = 0; i < list->count; i++) {
        const struct measure *known = list->items[i];
        if (known->origin == FROM_COUNTERS && known->combining == counter.combining &&
            strcmp(known->name, name) == 0) {
            free(name);
            return;
        }
    }
    struct measure *kept = memory_zeroed(1, sizeof *kept);
    *kept = counter;
    ARRAY_PUSH(list, kept);
}

bool counters_load(sqlite3 *db, measure_list *list, struct error *error)
{
    return rows_each(db, "SELECT DISTINCT counter, kind = 'peak' FROM span_counter ORDER BY 1, 2",
                     take_counter, list, error);
}

bool measures_have(const measure_list *list, const struct measure *measure)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == measure)
            return true;
    return false;
}

bool measures_load(sqlite3 *db, enum row_key key, measure_list *list, struct error *error)
{
    EACH_MEASURE (measure) {
        bool given = false;
        if (!measures_have(list, measure) && !measure_is_given(db, measure, key, &given, error))
            return false;
        if (given)
            ARRAY_PUSH(list, measure);
    }
    return true;
}

void measures_free(measure_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->origin == FROM_COUNTERS) {
            free((char *)list->items[i]->name);
            free((struct measure *)list->items[i]);
        }
    }
    ARRAY_FREE(list);
}

static const struct measure *counter_named(const measure_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->origin == FROM_COUNTERS && strcmp(list->items[i]->name, name) == 0)
            return list->items[i];
    return NULL;
}

const struct measure *counters_find(const measure_list *list, const char *word)
{
    const size_t size = strlen(COUNTER_PREFIX);
    const struct measure *counter =
        strncmp(word, COUNTER_PREFIX, size) == 0 ? counter_named(list, word + size) : NULL;
    return counter ? counter : counter_named(list, word);
}

/* Sets `found` if a row has a value, and spares the query if it is set already. */
static bool look_for(sqlite3 *db, const char *value, const char *view, const char *rows,
                     bool *found, struct error *error)
{
    int64_t any = *found;
    const bool loaded =
        *found ||
        rows_formatted(db, row_take_number, &any, error,
                       "SELECT 1 FROM %s WHERE %s IS NOT NULL AND %s LIMIT 1", view, value, rows);
    *found = any == 1;
    return loaded;
}

bool measure_origin(sqlite3 *db, const struct measure *measure, enum origin *origin,
                    struct error *error)
{
    *origin = measure->origin;
    bool found = measure->origin != FROM_NOWHERE && !measure->source;
    if (measure->source &&
        !look_for(db, measure->source, *origin == FROM_TASKS ? "task" : "pass", "1", &found, error))
        return false;
    if (!found && measure->is_cpu_clock) {
        *origin = FROM_ROLL_UPS;
        if (!look_for(db, "1", "(SELECT min(clock = 'cpu') AS is_cpu FROM input)", "is_cpu", &found,
                      error))
            return false;
    }
    if (!found && measure->weights) {
        *origin = FROM_WEIGHTS;
        if (!look_for(db, measure->weight, measure->weights->views[BY_PATH],
                      measure->weights->usual_rows, &found, error))
            return false;
    }
    if (!found)
        *origin = FROM_NOWHERE;
    return true;
}

bool measure_is_given(sqlite3 *db, const struct measure *measure, enum row_key key, bool *given,
                      struct error *error)
{
    *given = false;
    if (!measure_has_key(measure, key))
        return true;
    if (key_is_code(key))
        return look_for(db, measure->column, measure->weights->views[BY_FUNCTION],
                        measure->weights->usual_rows, given, error);
    enum origin origin;
    if (!measure_origin(db, measure, &origin, error))
        return false;
    *given = origin != FROM_NOWHERE && (origin != FROM_WEIGHTS || key != BY_DETAIL);
    return !measure->of_process || look_for(db, measure->of_process, "process", "1", given, error);
}

bool measure_of_code(sqlite3 *db, const struct measure **measure, struct error *error)
{
    *measure = &measures[FIGURE_ALLOC_BYTES];
    EACH_MEASURE (each) {
        bool given;
        if (!measure_is_given(db, each, BY_FUNCTION, &given, error))
            return false;
        if (given) {
            *measure = each;
            break;
        }
    }
    return true;
}
