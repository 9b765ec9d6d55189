/* The tree of passes that passtrace_profile_print() and `passtrace report --columns` both print. */
#ifndef FORMAT_PROFILE_TREE_H
#define FORMAT_PROFILE_TREE_H

#include "format/buffer.h"

#include <stdio.h>

/* Column n is bit n of a column set, as in passtrace.h. */
enum profile_column {
    PROFILE_TIME,
    PROFILE_ALLOC,
    PROFILE_TOP_HEAP,
    PROFILE_ABS_TOP_HEAP, /* worked out when it is printed */
    PROFILE_CPU,
    PROFILE_USER,
    PROFILE_IDLE,
    PROFILE_GC,
    PROFILE_RETAINED, /* a level: the last call's holds */
    PROFILE_TASK_TIME,
    PROFILE_TASK_CPU,
    PROFILE_TASK_ALLOC,
    PROFILE_COLUMNS,
};

/* Nanoseconds and bytes; -1 where unknown. */
struct profile_cost {
    int64_t of[PROFILE_COLUMNS];
};

struct profile_cost profile_cost_unknown(void);

struct profile_node {
    struct profile_cost cost;
    uint32_t name;
    uint32_t parent;
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next;
};

enum {
    PROFILE_ROOT = 0,
    /* Past this many rows every pass accumulates, and past twice as many a new one gets no row. */
    PROFILE_MANY_ROWS = 1 << 16,
};
#define PROFILE_NO_ROW UINT32_MAX

/* Starts zeroed. */
struct profile_tree {
    struct buffer nodes;
    uint32_t *latest; /* a hash table: the newest child of a parent by name */
    uint64_t calls_left_out;
};

/* The row for a call of `name` inside the row `parent`; either may be PROFILE_NO_ROW. */
uint32_t profile_tree_enter(struct profile_tree *tree, uint32_t parent, uint32_t name,
                            bool accumulates);

/* Adds what is known of a cost to the row. A task's cost goes to the rows above it too. */
void profile_tree_add(struct profile_tree *tree, uint32_t row, const struct profile_cost *cost);

void profile_tree_release(struct profile_tree *tree);

static inline struct profile_node *profile_nodes(const struct profile_tree *tree)
{
    return (struct profile_node *)tree->nodes.bytes;
}

struct profile_printing {
    FILE *out;
    unsigned columns;
    struct profile_cost total; /* of the whole process, for the last row */
    int64_t first_top_heap;    /* the heap's high-water mark when the first pass began */
    const char *(*name_text)(const void *context, uint32_t name, uint32_t *size);
    const void *context;
};

/* In the layout of OCaml's -dprofile; with a line of titles if there are columns that it lacks. */
void profile_tree_print(const struct profile_tree *tree, const struct profile_printing *printing);

/* A list such as "time,alloc", or "all". False if a word is no column. */
bool profile_columns_parse(const char *list, unsigned *columns);
extern const char profile_columns_help[];

#endif
