#include "analyzer/frontend/tables/counter_columns.h"

#include "analyzer/base/memory.h"

#include <string.h>

struct command_option counters_option(const char **list)
{
    return (struct command_option){
        "counters", 'c', "LIST", .text = list,
        .help = "add a column for each of these counters, with commas between them, or for all; "
                "passes also have cpu, user, idle, gc, task-time, task-cpu and task-alloc"};
}

struct command_option sort_option(const char **name, const char *help)
{
    return (struct command_option){"sort", 's', "NAME", .text = name, .help = help};
}

static bool can_sort_by(const struct counter_columns *columns, enum figure figure)
{
    return figure < FIGURE_COUNT || (columns->percentiles && figure_is_percentile(figure));
}

static bool refuse(const struct counter_columns *columns, bool is_sort, const char *name,
                   struct error *error)
{
    sqlite3_str *names = sqlite3_str_new(NULL);
    for (enum figure figure = 0; is_sort && figure < FIGURE_SLOTS; figure++)
        if (can_sort_by(columns, figure))
            sqlite3_str_appendf(names, "%s, ", figure_infos[figure].heading);
    if (!is_sort)
        sqlite3_str_appendall(names, "all, ");
    for (size_t i = 0; i < columns->known.count; i++)
        sqlite3_str_appendf(names, "%s, ", columns->known.items[i].name);
    char *list = sqlite3_str_finish(names);
    error_set(error, "--%s: this input has no '%s'; choose from %.*s",
              is_sort ? "sort" : "counters", name, list ? (int)(strlen(list) - strlen(", ")) : 0,
              list ? list : "");
    sqlite3_free(list);
    return false;
}

static const struct counter *find_shown(const struct counter_columns *columns, const char *name)
{
    for (size_t i = 0; i < columns->shown.count; i++)
        if (strcmp(columns->shown.items[i]->name, name) == 0)
            return columns->shown.items[i];
    return NULL;
}

static bool show(struct counter_columns *columns, const char *name)
{
    const struct counter *counter = counters_find(&columns->known, name);
    if (counter && !find_shown(columns, name))
        ARRAY_PUSH(&columns->shown, counter);
    return counter != NULL;
}

static bool show_word(struct counter_columns *columns, const char *word)
{
    if (strcmp(word, "all") != 0)
        return show(columns, word);
    for (size_t i = 0; i < columns->known.count; i++)
        if (!columns->known.items[i].column)
            show(columns, columns->known.items[i].name);
    return true;
}

static bool show_list(struct counter_columns *columns, const char *list, struct error *error)
{
    /* A name may hold commas itself. */
    if (show_word(columns, list))
        return true;
    char *words = memory_format("%s", list);
    char *rest = NULL;
    bool known = true;
    for (char *word = strtok_r(words, ",", &rest); word && known; word = strtok_r(NULL, ",", &rest))
        known = show_word(columns, word) || show_word(columns, word + strspn(word, " ")) ||
                refuse(columns, false, word, error);
    free(words);
    return known;
}

bool counter_columns_choose(sqlite3 *db, struct counter_columns *columns, const char *list,
                            const char *sort_name, enum figure *sort, struct error *error)
{
    if (!list && !sort_name)
        return true;
    if (!counters_load(db, &columns->known, error) || (list && !show_list(columns, list, error)))
        return false;
    if (list && columns->shown.count == 0)
        command_say("the input has no counters");
    if (!sort_name)
        return true;
    for (enum figure figure = 0; figure < FIGURE_SLOTS; figure++) {
        if (can_sort_by(columns, figure) && strcmp(sort_name, figure_infos[figure].heading) == 0 &&
            !find_shown(columns, sort_name)) {
            *sort = figure;
            return true;
        }
    }
    if (!show(columns, sort_name))
        return refuse(columns, true, sort_name, error);
    columns->sort = find_shown(columns, sort_name);
    *sort = FIGURE_COUNTER;
    return true;
}

bool counter_columns_of_passes(sqlite3 *db, struct counter_columns *columns,
                               const char *const *names, size_t count, struct error *error)
{
    if (!counters_load(db, &columns->known, error))
        return false;
    for (size_t i = 0; i < columns->known.count; i++) {
        const struct counter *counter = &columns->known.items[i];
        for (size_t name = 0; name < count; name++)
            if (counter->column && strcmp(counter->name, names[name]) == 0)
                ARRAY_PUSH(&columns->shown, counter);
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
    make_room(columns, tree->count);
    for (size_t column = 0; column < columns->shown.count; column++) {
        if (!counter_fill_tree(db, columns->shown.items[column], tree, error))
            return false;
        for (size_t row = 0; row < tree->count; row++)
            counter_columns_row(columns, row)[column] =
                tree->nodes[row].cost.figures[FIGURE_COUNTER];
    }
    return !columns->sort || counter_fill_tree(db, columns->sort, tree, error);
}

bool counter_columns_fill_ranking(sqlite3 *db, struct counter_columns *columns, enum ranking_key by,
                                  struct ranking *ranking, struct error *error)
{
    make_room(columns, ranking->count);
    for (size_t column = 0; column < columns->shown.count; column++) {
        if (!counter_fill_ranking(db, columns->shown.items[column], by, ranking, error))
            return false;
        for (size_t row = 0; row < ranking->count; row++)
            counter_columns_row(columns, row)[column] =
                ranking->rows[row].cost.figures[FIGURE_COUNTER];
    }
    return true;
}

void counter_columns_free(struct counter_columns *columns)
{
    counters_free(&columns->known);
    ARRAY_FREE(&columns->shown);
    free(columns->values);
}
