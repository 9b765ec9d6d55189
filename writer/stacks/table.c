/* Lookups take no lock: a node is whole before its parent points to it. A new path's nodes lie side
 * by side, so lists of children are kinder to the cache than a hash table would be. */
#include "writer/stacks/table.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/core/recording.h"
#include "writer/stacks/shelf.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FRAME_SLOTS = 1 << 14,
    FIRST_NODES = 2000,
    INNERMOST_FRAMES = 4
};

struct frame {
    uint64_t offset; /* or the line */
    uint32_t module; /* 0 for a place in source, or for code outside any module */
    passtrace_name function;
    passtrace_name file;
    uint32_t next_in_slot;
    uint32_t defined_in; /* the last tree whose recording was told of it */
};

struct node {
    uint32_t frame; /* plus one, so that a node of a discarded tree matches nothing */
    _Atomic uint32_t first_child;
    uint32_t next_sibling;
};

struct tree {
    uint32_t capacity;
    struct node nodes[]; /* [0] is the empty stack */
};

static struct shelf frames_by_id;
static uint32_t last_frame;
static uint32_t *frame_slots;

static struct tree *_Atomic current_tree;
static _Atomic uint32_t tree_number;
static uint32_t last_node;
static uint32_t node_limit;

static struct frame *frame_at(uint32_t id)
{
    return shelf_item(&frames_by_id, id, sizeof(struct frame));
}

static bool is_same_place(const struct frame *a, const struct frame *b)
{
    return a->offset == b->offset && a->module == b->module && a->function == b->function &&
           a->file == b->file;
}

/* Under the lock. */
static uint32_t intern_frame(struct frame frame)
{
    if (frame_slots == NULL)
        frame_slots = pages_map(FRAME_SLOTS * sizeof *frame_slots);
    if (frame_slots == NULL)
        return 0;
    uint32_t *slot =
        &frame_slots[((uint64_t)(frame.module + frame.function) * 31 + frame.offset) % FRAME_SLOTS];
    for (uint32_t id = *slot; id != 0; id = frame_at(id)->next_in_slot) {
        if (is_same_place(frame_at(id), &frame))
            return id;
    }
    struct frame *added = last_frame + 1 < MAX_FRAME_IDS ? frame_at(last_frame + 1) : NULL;
    if (added == NULL)
        return 0;
    frame.next_in_slot = *slot;
    *added = frame;
    last_frame++;
    atomic_signal_fence(memory_order_seq_cst); /* a fork must not see the slot without the frame */
    return *slot = last_frame;
}

uint32_t frame_of_code(uint32_t module, uint64_t offset)
{
    return intern_frame((struct frame){.module = module, .offset = offset});
}

uint32_t frame_of_source(const passtrace_frame *place)
{
    if (!definitions_lock())
        return 0;
    const uint32_t id = intern_frame(
        (struct frame){.offset = place->line, .function = place->function, .file = place->file});
    definitions_unlock();
    return id;
}

/* Under the lock. */
static bool define_frame(uint32_t id)
{
    static char text[RECORD_MAX_TEXT];
    if (id == 0 || frame_at(id)->defined_in == tree_number)
        return true;
    struct frame *frame = frame_at(id);
    const int64_t code[FRAME_VALUE_COUNT] = {id, frame->module, (int64_t)frame->offset};
    struct record record = {.kind = RECORD_FRAME, .values = code, .value_count = FRAME_VALUE_COUNT};
    uint32_t function_size = 0;
    uint32_t file_size = 0;
    const char *function = names_lookup(NULL, frame->function, &function_size);
    const char *file = names_lookup(NULL, frame->file, &file_size);
    function_size = function_size < sizeof text / 2 ? function_size : sizeof text / 2;
    file_size = file_size < sizeof text / 2 ? file_size : sizeof text / 2;
    const int64_t source[SOURCE_VALUE_COUNT] = {id, (int64_t)frame->offset, function_size};
    if (function != NULL) {
        memcpy(mempcpy(text, function, function_size), file != NULL ? file : "", file_size);
        record = (struct record){RECORD_SOURCE_FRAME,
                                 SOURCE_VALUE_COUNT,
                                 false,
                                 function_size + file_size,
                                 source,
                                 text};
    }
    if (definitions_append(&record))
        frame->defined_in = tree_number;
    return frame->defined_in == tree_number;
}

/* Steps from `*stack` through the frames that are there, outermost first. Returns how many are not.
 */
static inline uint32_t follow(const struct tree *tree, uint32_t *stack, const uint32_t *frames,
                              uint32_t count, uint32_t *stacks)
{
    /* The stack may be one of an earlier recording. */
    if (tree == NULL || *stack >= tree->capacity)
        return count;
    for (const struct node *nodes = tree->nodes; count > 0; count--) {
        /* Acquire: pairs with the release store in add_path(). */
        uint32_t child = atomic_load_explicit(&nodes[*stack].first_child, memory_order_acquire);
        while (child != 0 && nodes[child].frame != frames[count - 1] + 1)
            child = nodes[child].next_sibling;
        if (child == 0)
            break;
        *stack = child;
        if (stacks != NULL)
            stacks[count - 1] = child;
    }
    return count;
}

/* Under the lock. */
static bool define_path(uint32_t caller, const uint32_t *frames, uint32_t count)
{
    static uint8_t text[(MAX_STACK_FRAMES + 2) * VARINT_MAX_SIZE];
    struct buffer path = {.bytes = text, .capacity = sizeof text};
    buffer_put_varint(&path, last_node + 1 - caller);
    buffer_put_varint(&path, count);
    for (uint32_t i = count; i > 0; i--) {
        if (!define_frame(frames[i - 1]))
            return false;
        buffer_put_varint(&path, frames[i - 1]);
    }
    const int64_t values[STACKS_VALUE_COUNT] = {
        [STACKS_FIRST] = last_node + 1, [STACKS_COUNT] = count};
    return definitions_append(&(struct record){RECORD_STACKS, STACKS_VALUE_COUNT, false,
                                               (uint32_t)path.size, values, (const char *)text});
}

static bool add_path(struct node *nodes, uint32_t caller, const uint32_t *frames, uint32_t count)
{
    if (!define_path(caller, frames, count))
        return false;
    const uint32_t first = last_node + 1;
    for (uint32_t i = 0; i < count; i++) {
        nodes[first + i].frame = frames[count - 1 - i] + 1;
        atomic_store_explicit(&nodes[first + i].first_child, i + 1 < count ? first + i + 1 : 0,
                              memory_order_relaxed);
    }
    last_node += count;
    nodes[first].next_sibling =
        atomic_load_explicit(&nodes[caller].first_child, memory_order_relaxed);
    /* Release: pairs with follow(), and covers the relaxed stores above. */
    atomic_store_explicit(&nodes[caller].first_child, first, memory_order_release);
    return true;
}

static size_t tree_bytes(uint32_t capacity)
{
    return sizeof(struct tree) + capacity * sizeof(struct node);
}

/* A thread may still be looking at the old tree, so it stays mapped, and reads as empty. */
static void replace_tree(struct tree *tree)
{
    struct tree *old = atomic_exchange(&current_tree, tree);
    if (old != NULL)
        madvise(old, tree_bytes(old->capacity), MADV_DONTNEED);
}

/* Under the lock. A path is shorter than the first tree, so one doubling makes room for it. */
static struct tree *tree_with_room(uint32_t count)
{
    struct tree *old = atomic_load(&current_tree);
    if (old != NULL && last_node + count < old->capacity)
        return old;
    uint32_t capacity = old == NULL ? FIRST_NODES : 2 * old->capacity;
    capacity = capacity < node_limit ? capacity : node_limit;
    struct tree *tree = pages_map(tree_bytes(capacity));
    if (tree == NULL)
        return NULL;
    if (old != NULL)
        memcpy(tree, old, tree_bytes(last_node + 1));
    tree->capacity = capacity;
    replace_tree(tree);
    return tree;
}

__attribute__((noinline)) static uint32_t add_missing(uint32_t number, uint32_t caller,
                                                      const uint32_t *frames, uint32_t count,
                                                      uint32_t *stacks, unsigned eighths)
{
    if (!definitions_lock())
        return 0;
    /* Another thread may have begun another recording, or added the path. */
    if (number == tree_number && caller <= last_node) {
        count = follow(atomic_load(&current_tree), &caller, frames, count, stacks);
        struct tree *tree = count > 0 && last_node + count < node_limit / 8 * eighths
                                ? tree_with_room(count)
                                : NULL;
        if (tree != NULL && add_path(tree->nodes, caller, frames, count))
            count = follow(tree, &caller, frames, count, stacks);
    }
    definitions_unlock();
    return count == 0 ? caller : 0;
}

static inline uint32_t extend(uint32_t caller, const uint32_t *frames, uint32_t count,
                              uint32_t *stacks, unsigned eighths)
{
    const uint32_t number = tree_number;
    count = follow(atomic_load(&current_tree), &caller, frames, count, stacks);
    return count == 0 ? caller : add_missing(number, caller, frames, count, stacks, eighths);
}

/* The last eighth of the tree is kept for stack_of_innermost(). */
uint32_t stack_extend(uint32_t caller, const uint32_t *frames, uint32_t count, uint32_t *stacks)
{
    return extend(caller, frames, count, stacks, 7);
}

uint32_t stack_of_innermost(const uint32_t *frames, uint32_t count)
{
    count_loss(LOSS_STACK_CUT, 1);
    return extend(0, frames, count < INNERMOST_FRAMES ? count : INNERMOST_FRAMES, NULL, 8);
}

void stacks_begin(uint32_t limit)
{
    replace_tree(NULL);
    tree_number++;
    last_node = 0;
    node_limit = limit;
}
