#include "analyzer/frontend/tables/counter_columns.h"

#include "analyzer/base/memory.h"

#include <string.h>

struct command_option counters_option(const char **list)
{
    return (struct command_option){
        "counters", 'c', "MEASURES", .text = list,
        .help = "add a column for each of these measures or counters, with commas between them; "
                "all means every counter"};
}

struct command_option sort_option(const char **name, const char *help)
{
    return (struct command_option){"sort", 's', "MEASURE", .text = name, .help = help};
}

struct chooser {
    sqlite3 *db;
    struct counter_columns *columns;
    struct error *error;
    bool failed;
};

static bool refuse(const struct chooser *chooser, bool is_sort, const char *name)
{
    measure_list known = {0};
    if (!chooser->failed &&
        measures_load(chooser->db, chooser->columns->by, &known, chooser->error) &&
        counters_load(chooser->db, &known, chooser->error)) {
        sqlite3_str *names = sqlite3_str_new(NULL);
        sqlite3_str_appendall(names, is_sort ? "" : ", all");
        for (size_t i = 0; i < known.count; i++)
            if (is_sort || !measure_is_rolled_up(known.items[i]))
                sqlite3_str_appendf(names, ", %s", known.items[i]->name);
        char *list = sqlite3_str_finish(names);
        error_set(chooser->error, "--%s: this input has no '%s'; choose from %s",
                  is_sort ? "sort" : "counters", name, list ? list + strlen(", ") : "");
        sqlite3_free(list);
    }
    measures_free(&known);
    return false;
}

static const struct measure *find_shown(const struct counter_columns *columns, const char *name)
{
    for (size_t i = 0; i < columns->shown.count; i++)
        if (strcmp(columns->shown.items[i].measure->name, name) == 0)
            return columns->shown.items[i].measure;
    return NULL;
}

/* A counter, or else a measure that the input has; NULL for neither. */
static const struct measure *find(struct chooser *chooser, const char *word)
{
    const struct counter_columns *columns = chooser->columns;
    const struct measure *measure = counters_find(&columns->counters, word);
    bool given = measure != NULL;
    if (!given && (measure = measure_find(word, columns->by)))
        chooser->failed |=
            !measure_is_given(chooser->db, measure, columns->by, &given, chooser->error);
    return given ? measure : NULL;
}

static bool show(struct chooser *chooser, const struct measure *measure)
{
    if (!measure || find_shown(chooser->columns, measure->name))
        return measure != NULL;
    struct counter_column column = {.measure = measure};
    chooser->failed |= !measure_outside(chooser->db, measure, &column.outside, chooser->error);
    ARRAY_PUSH(&chooser->columns->shown, column);
    return true;
}

static bool show_word(struct chooser *chooser, const char *word)
{
    if (strcmp(word, "all") != 0)
        return show(chooser, find(chooser, word));
    for (size_t i = 0; i < chooser->columns->counters.count; i++)
        show(chooser, chooser->columns->counters.items[i]);
    return true;
}

static bool show_list(struct chooser *chooser, const char *list)
{
    /* A name may hold commas itself. */
    if (show_word(chooser, list))
        return true;
    char *words = memory_format("%s", list);
    char *rest = NULL;
    bool known = true;
    for (char *word = strtok_r(words, ",", &rest); word && known; word = strtok_r(NULL, ",", &rest))
        known = show_word(chooser, word) || show_word(chooser, word + strspn(word, " ")) ||
                refuse(chooser, false, word);
    free(words);
    return known;
}

bool counter_columns_choose(sqlite3 *db, struct counter_columns *columns, const char *list,
                            const char *sort_name, enum figure *sort, struct error *error)
{
    if (!list && !sort_name)
        return true;
    struct chooser chooser = {db, columns, error, false};
    if (!counters_load(db, &columns->counters, error) || (list && !show_list(&chooser, list)))
        return false;
    if (list && columns->shown.count == 0)
        command_say("the input has no counters");
    if (!sort_name)
        return !chooser.failed;
    const struct measure *measure = measure_find(sort_name, columns->by);
    const bool is_column =
        measure && measure_is_rolled_up(measure) && strcmp(measure->name, sort_name) == 0;
    if (!is_column || find_shown(columns, sort_name))
        measure = find(&chooser, sort_name);
    if (!measure)
        return refuse(&chooser, true, sort_name);
    if (measure_is_rolled_up(measure)) {
        *sort = measure_figure(measure);
    } else {
        show(&chooser, measure);
        columns->sort = measure;
        *sort = measure_slot(measure, columns->by);
    }
    return !chooser.failed;
}

bool counter_columns_of_passes(sqlite3 *db, struct counter_columns *columns,
                               const char *const *names, size_t count, struct error *error)
{
    columns->by = BY_PATH;
    EACH_MEASURE (measure) {
        enum origin origin = FROM_NOWHERE;
        for (size_t name = 0; name < count; name++)
            if (strcmp(measure->name, names[name]) == 0 &&
                !measure_origin(db, measure, &origin, error))
                return false;
        if (origin == FROM_PASSES || origin == FROM_TASKS)
            ARRAY_PUSH(&columns->shown, (struct counter_column){measure, QUERY_UNKNOWN});
    }
    return true;
}

static void make_room(struct counter_columns *columns, size_t rows)
{
    columns->values = memory_zeroed(rows * columns->shown.count + 1, sizeof *columns->values);
}

bool counter_columns_fill_tree(sqlite3 *db, struct counter_columns *columns, struct call_tree *tree,
                               struct error *error)
{
    if (columns->sort && columns->sort->of_process &&
        !measure_complete_tree(db, columns->sort, tree, error))
        return false;
    make_room(columns, tree->count);
    for (size_t column = 0; column < columns->shown.count; column++) {
        const struct measure *measure = columns->shown.items[column].measure;
        const enum figure slot = measure_slot(measure, BY_PATH);
        if (!measure_fill_tree(db, measure, tree, error))
            return false;
        for (size_t row = 0; row < tree->count; row++)
            counter_columns_row(columns, row)[column] = tree->nodes[row].cost.figures[slot];
    }
    return !columns->sort || measure_fill_tree(db, columns->sort, tree, error);
}

bool counter_columns_fill_ranking(sqlite3 *db, struct counter_columns *columns,
                                  struct ranking *ranking, struct error *error)
{
    make_room(columns, ranking->count);
    for (size_t column = 0; column < columns->shown.count; column++) {
        const struct measure *measure = columns->shown.items[column].measure;
        const enum figure slot = measure_slot(measure, columns->by);
        if (!measure_fill_ranking(db, measure, columns->by, ranking, error))
            return false;
        for (size_t row = 0; row < ranking->count; row++)
            counter_columns_row(columns, row)[column] = ranking->rows[row].cost.figures[slot];
    }
    return true;
}

void counter_columns_free(struct counter_columns *columns)
{
    measures_free(&columns->counters);
    ARRAY_FREE(&columns->shown);
    free(columns->values);
}
