/* While the answer to a key takes long: shows that it does, and lets the user cancel it. */
#ifndef TUI_TERMINAL_BUSY_H
#define TUI_TERMINAL_BUSY_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts the clock, and forgets an earlier cancelling. */
void busy_reset(void);

/* Until the next reset, so that a slow view can be passed by. */
void busy_let_tab_cancel(void);

void busy_watch(sqlite3 *db);

/* For long work outside SQLite to call often. False once the user has cancelled. */
bool busy_go_on(void);

/* The same, as the `progress` of a struct load_options. */
bool busy_reading(void *unused, uint64_t done, uint64_t total);

bool busy_was_cancelled(void);

#endif
