#include "tui/views/sql/menu.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/schema.h"
#include "analyzer/frontend/sql/commands.h"
#include "analyzer/query/rows.h"
#include "analyzer/sql/functions.h"
#include "analyzer/sql/named.h"

enum {
    NAME_WIDTH = 19
};

struct filling {
    sql_menu *menu;
    item_id heading;
};

/* Takes `name` and the entry's query. */
static item_id add(sql_menu *menu, struct menu_entry entry, char *name, const char *meaning)
{
    entry.label = meaning == NULL ? memory_format("%s", name)
                                  : memory_format("%-*s  %s", NAME_WIDTH, name, meaning);
    free(name);
    ARRAY_PUSH(menu, entry);
    return (item_id)menu->count - 1;
}

static item_id add_heading(sql_menu *menu, const char *text)
{
    return add(menu, (struct menu_entry){0}, memory_format("%s", text), NULL);
}

static void add_named_queries(sql_menu *menu)
{
    const item_id heading = add_heading(menu, "Named queries");
    for (const struct named_query *named = named_queries; named->name != NULL; named++) {
        const bool takes_name = named_query_takes_name(named);
        add(menu,
            (struct menu_entry){.query = memory_format("%s", named->name),
                                .takes_name = takes_name,
                                .parent = heading},
            memory_format("%s%s", named->name, takes_name ? " [SPAN]" : ""), named->description);
    }
}

static void add_view(void *context, sqlite3_stmt *row)
{
    const struct filling *filling = context;
    const struct schema_view *view = schema_view_find(sequence_text(row, 0));
    if (view == NULL)
        return;
    const item_id parent =
        add(filling->menu,
            (struct menu_entry){.query = memory_format("SELECT * FROM %s", view->name),
                                .parent = filling->heading},
            memory_format("%s", view->name), view->meaning);
    for (const struct sql_pair *column = view->columns; column->name != NULL; column++)
        add(filling->menu,
            (struct menu_entry){.query =
                                    memory_format("SELECT %s FROM %s", column->name, view->name),
                                .parent = parent},
            memory_format("%s", column->name), column->text);
}

static void add_functions(sql_menu *menu)
{
    const item_id heading = add_heading(menu, "Functions");
    for (const struct sql_function *each = sql_functions; each->name != NULL; each++) {
        char *call = memory_format("%s(%s)", each->name, each->arguments);
        char *query = memory_format("SELECT %s%s", each->is_table ? "* FROM " : "", call);
        add(menu, (struct menu_entry){.query = query, .is_template = true, .parent = heading}, call,
            each->meaning);
    }
}

bool menu_load(sqlite3 *db, sql_menu *menu, struct list *list, struct error *error)
{
    add_heading(menu, "");
    add_named_queries(menu);
    struct filling filling = {menu, add_heading(menu, "Views and their columns")};
    if (!rows_each(db, SQL_VIEW_NAMES " ORDER BY name", add_view, &filling, error))
        return false;
    add_functions(menu);

    list_create(list, menu->count);
    list->is_tree = true;
    for (size_t id = 1; id < menu->count; id++) {
        const struct menu_entry *entry = &menu->items[id];
        const bool is_heading = entry->parent == 0;
        list->items[id] =
            (struct item){.name = entry->label,
                          .row = entry,
                          .style = is_heading ? STYLE_STRONG : STYLE_PLAIN,
                          .parent = entry->parent,
                          .depth = is_heading ? 0 : list->items[entry->parent].depth + 1};
    }
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
    list_select(list, list->items[list->items[0].first_child].first_child);
    return true;
}

void menu_free(sql_menu *menu)
{
    for (size_t i = 0; i < menu->count; i++) {
        free(menu->items[i].label);
        free(menu->items[i].query);
    }
    ARRAY_FREE(menu);
}
