/* Lookups take no lock: a node is whole before its parent points to it. A new path's nodes lie side
 * by side, so lists of children are kinder to the cache than a hash table would be. */
#include "writer/stacks/table.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/core/recording.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SOURCE_SLOTS = 1 << 14,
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
    uint32_t frame;
    _Atomic uint32_t first_child;
    uint32_t next_sibling;
};

static struct frame *frames_by_id;
static uint32_t last_frame;
static uint32_t source_slots[SOURCE_SLOTS];

static struct node *_Atomic tree; /* [0] is the empty stack */
static uint32_t tree_number;
static uint32_t last_node;
static uint32_t node_limit;

static uint32_t add_frame(struct frame frame)
{
    if (frames_by_id == NULL)
        frames_by_id = pages_map(MAX_FRAME_IDS * sizeof frame);
    if (frames_by_id == NULL || last_frame + 1 == MAX_FRAME_IDS)
        return 0;
    frames_by_id[last_frame + 1] = frame;
    return ++last_frame;
}

uint32_t frame_of_code(uint32_t module, uint64_t offset)
{
    return add_frame((struct frame){.module = module, .offset = offset});
}

uint32_t frame_of_source(const passtrace_frame *place)
{
    if (!definitions_lock())
        return 0;
    uint32_t *slot = &source_slots[(place->function * 31 + place->line) % SOURCE_SLOTS];
    uint32_t id = *slot;
    while (id != 0 &&
           (frames_by_id[id].function != place->function || frames_by_id[id].file != place->file ||
            frames_by_id[id].offset != place->line))
        id = frames_by_id[id].next_in_slot;
    if (id == 0) {
        id = add_frame((struct frame){place->line, 0, place->function, place->file, *slot, 0});
        *slot = id != 0 ? id : *slot;
    }
    definitions_unlock();
    return id;
}

/* Under the lock. */
static bool define_frame(uint32_t id)
{
    static char text[RECORD_MAX_TEXT];
    if (id == 0 || frames_by_id[id].defined_in == tree_number)
        return true;
    struct frame *frame = &frames_by_id[id];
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
static uint32_t follow(const struct node *nodes, uint32_t *stack, const uint32_t *frames,
                       uint32_t count, uint32_t *stacks)
{
    for (; nodes != NULL && count > 0; count--) {
        /* Acquire: pairs with the release store in add_path(). */
        uint32_t child = atomic_load_explicit(&nodes[*stack].first_child, memory_order_acquire);
        while (child != 0 && nodes[child].frame != frames[count - 1])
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
        nodes[first + i].frame = frames[count - 1 - i];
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

static uint32_t extend(uint32_t caller, const uint32_t *frames, uint32_t count, uint32_t *stacks,
                       unsigned eighths)
{
    struct node *nodes = atomic_load(&tree);
    count = follow(nodes, &caller, frames, count, stacks);
    if (count == 0)
        return caller;
    if (!definitions_lock())
        return 0;
    if (nodes == NULL && atomic_load(&tree) == NULL)
        atomic_store(&tree, pages_map((size_t)node_limit * sizeof *nodes));
    /* Another thread may have added the path, or begun another recording. */
    if (nodes == NULL || nodes == atomic_load(&tree)) {
        nodes = atomic_load(&tree);
        count = follow(nodes, &caller, frames, count, stacks);
        if (nodes != NULL && count > 0 && last_node + count < node_limit / 8 * eighths &&
            add_path(nodes, caller, frames, count))
            count = follow(nodes, &caller, frames, count, stacks);
    }
    definitions_unlock();
    return count == 0 ? caller : 0;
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
    /* A thread may still be looking at the old tree, and then finds it empty. */
    struct node *old = atomic_exchange(&tree, NULL);
    if (old != NULL)
        madvise(old, (size_t)node_limit * sizeof *old, MADV_DONTNEED);
    tree_number++;
    last_node = 0;
    node_limit = limit;
}
