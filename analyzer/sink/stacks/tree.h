/* Stacks, their frames, and the places in the code that a frame stands for. All three are numbered
 * from 1, in the order in which they were added. A zeroed tree is empty. */
#ifndef ANALYZER_SINK_STACKS_TREE_H
#define ANALYZER_SINK_STACKS_TREE_H

#include "analyzer/base/intern.h"
#include "analyzer/model/function_names.h"

/* The `kind` column of the roll-ups. */
enum place_kind {
    PLACE_FUNCTION = 0,
    PLACE_LINE = 1,
    PLACE_CALL = 2,
};

struct place {
    struct place_key {
        uint32_t kind;
        uint32_t function; /* a text; of a call, its frame's id in the database */
        uint32_t file;     /* a text, or 0 */
        uint32_t line;
    } key;
    uint32_t function_place; /* of a line */
};

/* An allocator's functions spend time, but their bytes are their callers'. */
enum frame_view {
    WITH_ALLOCATORS,
    WITHOUT_ALLOCATORS,
    FRAME_VIEWS,
};

struct frame_places {
    uint32_t first; /* in the tree's `frame_places`: all that a weight below the frame counts in */
    uint32_t count;
    uint32_t self_line; /* the innermost line; 0 if there is none */
    uint32_t own_line;  /* the innermost outside the standard library */
};

struct tree_frame {
    struct frame_places in[FRAME_VIEWS];
};

struct tree_stack {
    uint32_t caller; /* an earlier stack, or 0 */
    uint32_t frame;
};

typedef ARRAY(struct tree_stack) tree_stacks;

struct code_tree {
    struct intern_table place_keys;
    ARRAY(struct place) places;
    ARRAY(struct tree_frame) frames;
    ARRAY(uint32_t) frame_places;
    tree_stacks stacks; /* may be emptied between charges */
    uint32_t unknown_frame;
};

/* A row of `_frame`. */
struct frame_source {
    uint32_t function;
    uint32_t file;
    uint32_t line;
    bool is_allocator;
    bool is_standard;
};

/* Sources are innermost first. The weight of one that is left out goes to its caller, so there may
 * be none. `call` is the frame's id in the database if it has an address, else 0. */
uint32_t code_tree_add_frame(struct code_tree *tree, uint32_t call,
                             const struct frame_source *sources, size_t count);
uint32_t code_tree_add_stack(struct code_tree *tree, uint32_t caller, uint32_t frame);

/* Before the first charge: names the frame of UNKNOWN_FUNCTION, which gets the weight of stack 0
 * and of stacks without a line. */
void code_tree_set_unknown(struct code_tree *tree, uint32_t frame);

void code_tree_free(struct code_tree *tree);

#endif
