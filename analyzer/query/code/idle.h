/* Keeps a shell, a compiler's driver or an idle thread from outranking the spans that work. */
#ifndef ANALYZER_QUERY_CODE_IDLE_H
#define ANALYZER_QUERY_CODE_IDLE_H

#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

/* Each removes the idle rows, with their time in the whole, and leaves in `lives` only those. A
 * tree keeps the rows that have children; the others are unlinked until it is sorted again. */
void idle_lives_leave_tree(idle_lives *lives, struct call_tree *tree);
void idle_lives_leave_ranking(idle_lives *lives, struct ranking *ranking);

/* A sentence on so many, of which this is the first; empty for none. To be freed. */
char *idle_sentence(const char *first, size_t count);

#endif
