/* The tree of stacks, which is read without a lock. The nodes of a path that was added at once lie
 * side by side, so most children are simply the next node. Only a path's first node is found by
 * hash. Node 0 is the empty stack. */
#ifndef WRITER_STACKS_TREE_H
#define WRITER_STACKS_TREE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tree_nodes {
    uint32_t capacity;
    _Atomic uint32_t words[]; /* see tree_word() */
};

struct tree_branches {
    uint32_t mask;
    _Atomic uint64_t slots[]; /* the parent above the child; 0: empty */
};

/* Either may be NULL. One that was replaced stays mapped, and reads as zeros. */
extern struct tree_nodes *_Atomic tree_nodes;
extern struct tree_branches *_Atomic tree_branches;

/* Never 0. `continues`: the node's parent is the node before it. */
static inline uint32_t tree_word(uint32_t frame, bool continues)
{
    return (frame + 1) * 2 + continues;
}

static inline uint32_t tree_branch_hash(uint32_t parent, uint32_t word)
{
    return (uint32_t)(((uint64_t)word << 32 | parent) * 0x9E3779B97F4A7C15U >> 40);
}

/* Relaxed: tree_child() has acquired the branch that leads here. Any node may be asked for. */
static inline bool tree_node_is(const struct tree_nodes *nodes, uint32_t node, uint32_t word)
{
    return node < nodes->capacity &&
           atomic_load_explicit(&nodes->words[node], memory_order_relaxed) == word;
}

/* 0 if there is none. */
static inline uint32_t tree_child(const struct tree_nodes *nodes,
                                  const struct tree_branches *branches, uint32_t parent,
                                  uint32_t frame)
{
    if (tree_node_is(nodes, parent + 1, tree_word(frame, true)))
        return parent + 1;
    const uint32_t word = tree_word(frame, false);
    for (uint32_t slot = tree_branch_hash(parent, word);; slot++) {
        /* Acquire: pairs with the release store in enter_branch(), so that the path is whole. */
        const uint64_t branch =
            atomic_load_explicit(&branches->slots[slot & branches->mask], memory_order_acquire);
        if (branch == 0 || (branch >> 32 == parent && tree_node_is(nodes, (uint32_t)branch, word)))
            return (uint32_t)branch;
    }
}

/* Has the processor fetch what tree_child() will need, which is seldom in its caches. */
static inline void tree_expect_child(uint32_t parent, uint32_t frame)
{
    const struct tree_branches *branches = atomic_load(&tree_branches);
    if (branches != NULL)
        __builtin_prefetch(
            &branches->slots[tree_branch_hash(parent, tree_word(frame, false)) & branches->mask]);
}

/* Steps from `*node` through the frames that are there, from the last to the first, and returns how
 * many are not. `reached`, unless NULL, gets the node of each. */
static inline uint32_t tree_follow(uint32_t *node, const uint32_t *frames, uint32_t count,
                                   uint32_t *reached)
{
    const struct tree_nodes *nodes = atomic_load(&tree_nodes);
    const struct tree_branches *branches = atomic_load(&tree_branches);
    for (; count > 0 && nodes != NULL && branches != NULL; count--) {
        const uint32_t child = tree_child(nodes, branches, *node, frames[count - 1]);
        if (child == 0)
            break;
        *node = child;
        if (reached != NULL)
            reached[count - 1] = child;
    }
    return count;
}

/* The rest is for the holder of the definitions' lock. */
uint32_t tree_last_node(void);

/* For one path, of at most MAX_STACK_FRAMES nodes. False for lack of memory. */
bool tree_make_room(uint32_t count);

/* The frames are given innermost first, and their nodes follow the last one, outermost first. */
void tree_add_path(uint32_t parent, const uint32_t *frames, uint32_t count);
void tree_clear(void);

#endif
