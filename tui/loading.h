/* Opens the inputs on the normal screen, so that errors and warnings stay readable afterwards. */
#ifndef TUI_LOADING_H
#define TUI_LOADING_H

#include <sqlite3.h>
#include <stddef.h>

#include "format/error.h"

sqlite3 *loading_open(const char *const *inputs, size_t count, struct error *error);

/* One line on standard error. */
void say(const char *message);

#endif
