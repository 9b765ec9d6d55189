/* SQL over the stacks that carry one kind of weight. Free each text with sqlite3_free(). */
#ifndef ANALYZER_QUERY_CODE_STACKS_H
#define ANALYZER_QUERY_CODE_STACKS_H

#include "analyzer/model/measure.h"

/* Rows of a stack's id, its caller's, a function, a file and a line. Callers come first, also among
 * the functions that are inlined at one address. For blocks, the allocator's frames have none. */
char *stacks_frames_query(const struct weights *weights);

/* A view by function or by line as a subquery, with only the rows of that function or with all the
 * others. Unlike a condition on the view, it looks up no row's text. */
char *stacks_rows_of(const char *view, const char *function);
char *stacks_rows_without(const char *view, const char *function);

/* Whether the costs of call sites need a database that keeps stacks. */
static inline bool stacks_tell_call_sites(const struct measure *measure)
{
    return !measure->weights->call_sites || !measure_includes_callees(measure_total(measure));
}

#endif
