/* What the SQL view first offers: the named queries, the views and their columns, the functions. */
#ifndef TUI_VIEWS_SQL_MENU_H
#define TUI_VIEWS_SQL_MENU_H

#include <sqlite3.h>

#include "analyzer/base/array.h"
#include "format/error.h"
#include "tui/list/list.h"

/* An item's `row`. */
struct menu_entry {
    char *label;
    char *query;      /* NULL for a heading */
    bool takes_name;  /* of a span, after the query */
    bool is_template; /* to be completed before it runs */
    item_id parent;
};

typedef ARRAY(struct menu_entry) sql_menu;

/* Free the menu whatever the result. */
bool menu_load(sqlite3 *db, sql_menu *menu, struct list *list, struct error *error);
void menu_free(sql_menu *menu);

#endif
