/* Stacks and what each cost by itself: what folded stacks and pprof are written from. */
#ifndef ANALYZER_EXPORT_STACK_TREE_H
#define ANALYZER_EXPORT_STACK_TREE_H

#include "analyzer/base/intern.h"
#include "analyzer/export/job.h"
#include "analyzer/query/given.h"

enum {
    STACK_TREE_MAX_DEPTH = 1000, /* these formats repeat every caller, so depth costs its square */
    STACK_TREE_MAX_COLUMNS = 10,
};

/* Texts are ids in `texts`, with controls spelled out. A file or a line of 0 is unknown. */
struct stack_frame {
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

struct stack_node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth; /* 1 for a root */
    int64_t values[STACK_TREE_MAX_COLUMNS];
};

struct stack_column {
    const struct measure *measure;
    uint32_t type; /* its name in a profile */
    bool is_given;
};

/* Ids are indexes plus one. */
struct stack_tree {
    struct export_job *job;
    struct intern_table texts;
    ARRAY(struct stack_frame) frames;
    ARRAY(struct stack_node) nodes;
    struct stack_column columns[STACK_TREE_MAX_COLUMNS]; /* what a node's values are */
    size_t column_count;
    size_t chosen;

    struct intern_table frame_ids;
    struct map node_ids;     /* by parent and frame */
    struct map nodes_by_row; /* by the id of a path or a stack */
    measure_list counters;
    bool is_cut;
};

/* False if the job fails, as it does when the inputs lack the chosen value. Free it either way. */
bool stack_tree_load(struct stack_tree *tree, struct export_job *job);
void stack_tree_free(struct stack_tree *tree);

/* Stores a node's frames, the innermost first, and returns their number. */
size_t stack_tree_frames(const struct stack_tree *tree, const struct stack_node *node,
                         uint32_t frames[STACK_TREE_MAX_DEPTH]);

#endif
