/* Keeps a shell, a compiler's driver or an idle thread from outranking the spans that work. */
#ifndef ANALYZER_CLI_IDLE_LIVES_H
#define ANALYZER_CLI_IDLE_LIVES_H

#include "analyzer/frontend/tables/console.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

/* Each removes the idle rows, with their time in the whole, and leaves in `lives` only those. A
 * tree keeps the rows that have children; the others are unlinked until it is sorted again. */
void idle_lives_leave_tree(idle_lives *lives, struct call_tree *tree);
void idle_lives_leave_ranking(idle_lives *lives, struct ranking *ranking);

/* `option` is the one that shows them. */
void idle_lives_note(const struct console *console, const idle_lives *lives, const char *option);

#endif
