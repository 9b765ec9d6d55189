/* Rolls weighted stacks up into the rows of `_code_alloc`, `_call_alloc`, `_code_time` and
 * `_span_function`. It needs no sink and no store: fill a tree, charge shares, and take the rows.
 * Its memory follows the distinct places, for each heap and each span's name. */
#ifndef ANALYZER_SINK_STACKS_WEIGHTS_H
#define ANALYZER_SINK_STACKS_WEIGHTS_H

#include "analyzer/sink/stacks/tally.h"
#include "analyzer/sink/stacks/tree.h"

struct code_weights;

/* The tree must outlive the result, and may grow between charges. */
struct code_weights *code_weights_create(const struct code_tree *tree);
void code_weights_free(struct code_weights *weights);

/* These add to what was charged before, and reorder the shares. `heap` is a name. `skips_spans`
 * leaves it out of `_span_function`, as an inner heap must be, whose bytes are in another too. */
void code_weights_charge_heap(struct code_weights *weights, uint32_t heap, bool skips_spans,
                              struct stack_share *shares, size_t count);
void code_weights_charge_time(struct code_weights *weights, struct stack_share *shares,
                              size_t count);

/* Takes a cell for each of the table's columns, in order. `table` is a literal. */
typedef void row_taker(void *context, const char *table, const struct cell *cells, size_t count);

void code_weights_write(const struct code_weights *weights, row_taker *take, void *context);

#endif
