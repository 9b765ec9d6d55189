/* The pass tree: one node per call path, from the `call_tree` view. */
#ifndef ANALYZER_QUERY_SPANS_CALL_TREE_H
#define ANALYZER_QUERY_SPANS_CALL_TREE_H

#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stddef.h>

/* Links are indexes into `nodes`; 0 means none, since the root is nobody's child or sibling. */
struct call_node {
    int64_t id; /* call_tree.id */
    char *name; /* any bytes */
    struct cost cost;
    bool overlaps;    /* other nodes count its time too */
    bool is_idle;     /* a life that hardly ran, and is no part of the whole */
    bool is_function; /* else it stands for spans or processes */
    uint32_t depth;   /* 0 for the root's children */
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t unread; /* in a lazy_tree, its row if it has children that are not nodes yet */
};

/* nodes[0] is a nameless root that holds the sums of the outermost spans, less those that overlap.
 */
struct call_tree {
    struct call_node *nodes;
    size_t count;
};

/* Siblings come largest total time first. */
bool call_tree_load(sqlite3 *db, struct call_tree *tree, struct error *error);

/* The same with only the passes: no self costs, and no counts of allocations. */
/* After sink_keep_only_paths(), its calls, shortest and longest are not to be used. */
bool call_tree_load_passes(sqlite3 *db, struct call_tree *tree, struct error *error);

/* Among the first nodes of a tree that was loaded, which are in the order of their ids; or 0. */
uint32_t call_tree_find(const struct call_node *nodes, size_t count, int64_t id);

struct call_tree call_tree_copy(const struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* nodes[0] for whoever builds a tree. Given each node's parent, call_tree_sort() links the rest. */
struct call_node call_tree_root(void);

/* Relinks all siblings, largest first unless `ascending`; ties go by name, and those that overlap
 * come last. */
void call_tree_sort(struct call_tree *tree, enum figure figure, bool ascending);

/* The same, largest first, for the nodes from `first` on, which have no older siblings. */
void call_tree_sort_last(struct call_tree *tree, size_t first, enum figure figure);

/* The node after `node` in a depth-first walk, which skips its children unless `descend`.
 * Start from 0; 0 again is the end. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);

#endif
