/* While a query runs long: shows that it does, and lets the user cancel it. */
#ifndef TUI_BUSY_H
#define TUI_BUSY_H

#include <sqlite3.h>

#include "tui/pacer.h"
#include "tui/terminal.h"

struct busy {
    sqlite3 *db;
    struct pacer pacer;
    key_code typed_ahead[64];
    size_t typed_ahead_count;
    bool cancelled;
};

void busy_begin(struct busy *busy, sqlite3 *db);

/* False if the user cancelled. */
bool busy_end(struct busy *busy);

#endif
