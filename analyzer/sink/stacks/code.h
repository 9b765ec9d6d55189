/* The rows of modules, frames and stacks. Its memory follows distinct frames and one input's
 * stacks, or all distinct stacks if those are kept. */
#ifndef ANALYZER_SINK_STACKS_CODE_H
#define ANALYZER_SINK_STACKS_CODE_H

#include "analyzer/sink/sink.h"
#include "analyzer/sink/stacks/weights.h"

typedef ARRAY(uint32_t) stack_ids;

struct code {
    struct store *store;
    bool keeps_stacks;
    struct intern_table texts;
    struct intern_table module_keys;
    struct intern_table frame_keys;
    struct code_tree tree; /* its frames' ids are the database's; its stacks the current input's */
    struct code_weights *weights;
    ARRAY(struct frame_source) sources; /* of the frame that is being added */
    stack_ids kept_ids;                 /* by stack minus one: its id in the database, or 0 */
    struct map kept_stacks;             /* by caller and frame */
    struct map called_stacks;           /* those of sink_call(), by caller and frame */
};

void code_begin(struct code *code, struct store *store);

/* The frame of a place that has a name and no address. */
uint32_t code_named_frame(struct code *code, const char *function, const char *file, uint32_t line);

/* The weights, ready for a charge. */
struct code_weights *code_ready_weights(struct code *code);

/* The id in `stack` of one of the input's stacks, which is written if it is new; 0 for 0. */
uint32_t code_keep_stack(struct code *code, uint32_t stack);

/* The same for a frame under one of the stacks in `stack`, or under 0. */
uint32_t code_keep_call(struct code *code, uint32_t kept_caller, uint32_t frame);

/* Those of an input that is set aside. */
struct input_stacks {
    tree_stacks stacks;
    stack_ids kept_ids;
    struct map called_stacks;
};

void code_swap_stacks(struct code *code, struct input_stacks *other);

/* Forgets the input's stacks. */
void code_end_input(struct code *code);

/* Writes the rows of all that was charged, and frees the rest. */
void code_finish(struct code *code);

#endif
