#include "writer/stacks/tree.h"

#include "format/buffer.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_NODES = 1000, /* more than a path, so that one doubling makes room for any */
    FIRST_BRANCHES = 256,
};

struct tree_nodes *_Atomic tree_nodes;
struct tree_branches *_Atomic tree_branches;
static uint32_t last_node;
static uint32_t branch_count;

static size_t nodes_bytes(uint32_t capacity)
{
    return sizeof(struct tree_nodes) + capacity * sizeof(uint32_t);
}

static size_t branches_bytes(uint32_t mask)
{
    return sizeof(struct tree_branches) + ((size_t)mask + 1) * sizeof(uint64_t);
}

static void replace_nodes(struct tree_nodes *nodes)
{
    struct tree_nodes *old = atomic_exchange(&tree_nodes, nodes);
    if (old != NULL)
        madvise(old, nodes_bytes(old->capacity), MADV_DONTNEED);
}

static void replace_branches(struct tree_branches *branches)
{
    struct tree_branches *old = atomic_exchange(&tree_branches, branches);
    if (old != NULL)
        madvise(old, branches_bytes(old->mask), MADV_DONTNEED);
}

static void enter_branch(struct tree_branches *branches, uint64_t branch)
{
    const uint32_t word = atomic_load(&tree_nodes)->words[(uint32_t)branch];
    uint32_t slot = tree_branch_hash((uint32_t)(branch >> 32), word) & branches->mask;
    while (branches->slots[slot] != 0)
        slot = (slot + 1) & branches->mask;
    /* Release: pairs with tree_child(), and covers the relaxed stores of tree_add_path(). */
    atomic_store_explicit(&branches->slots[slot], branch, memory_order_release);
}

static bool make_room_for_nodes(uint32_t count)
{
    const struct tree_nodes *old = atomic_load(&tree_nodes);
    if (old != NULL && last_node + count < old->capacity)
        return true;
    const uint32_t capacity = old == NULL ? FIRST_NODES : 2 * old->capacity;
    struct tree_nodes *nodes = pages_map(nodes_bytes(capacity));
    if (nodes == NULL)
        return false;
    if (old != NULL)
        memcpy(nodes, old, nodes_bytes(last_node + 1));
    nodes->capacity = capacity;
    replace_nodes(nodes);
    return true;
}

static bool make_room_for_branch(void)
{
    const struct tree_branches *old = atomic_load(&tree_branches);
    if (old != NULL && branch_count < old->mask / 2)
        return true;
    const uint32_t mask = old == NULL ? FIRST_BRANCHES - 1 : 2 * old->mask + 1;
    struct tree_branches *branches = pages_map(branches_bytes(mask));
    if (branches == NULL)
        return false;
    branches->mask = mask;
    for (uint32_t slot = 0; old != NULL && slot <= old->mask; slot++) {
        if (old->slots[slot] != 0)
            enter_branch(branches, old->slots[slot]);
    }
    replace_branches(branches);
    return true;
}

uint32_t tree_last_node(void)
{
    return last_node;
}

bool tree_make_room(uint32_t count)
{
    return make_room_for_nodes(count) && make_room_for_branch();
}

void tree_add_path(uint32_t parent, const uint32_t *frames, uint32_t count)
{
    struct tree_nodes *nodes = atomic_load(&tree_nodes);
    const uint32_t first = last_node + 1;
    for (uint32_t i = 0; i < count; i++)
        atomic_store_explicit(&nodes->words[first + i], tree_word(frames[count - 1 - i], i > 0),
                              memory_order_relaxed);
    last_node += count;
    branch_count++;
    enter_branch(atomic_load(&tree_branches), (uint64_t)parent << 32 | first);
}

void tree_clear(void)
{
    replace_branches(NULL);
    replace_nodes(NULL);
    last_node = branch_count = 0;
}
