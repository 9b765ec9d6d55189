/* Says which idle lives a table leaves out. */
#ifndef ANALYZER_CLI_IDLE_LIVES_H
#define ANALYZER_CLI_IDLE_LIVES_H

#include "analyzer/frontend/tables/console.h"
#include "analyzer/query/code/idle.h"

/* `option` is the one that shows them. */
void idle_lives_note(const struct console *console, const idle_lives *lives, const char *option);

#endif
