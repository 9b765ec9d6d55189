#include "writer/stacks/table.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/core/recording.h"
#include "writer/stacks/shelf.h"
#include "writer/stacks/tree.h"

#include <string.h>

enum {
    FRAME_SLOTS = 1 << 14,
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

static struct shelf frames_by_id;
static uint32_t last_frame;
static uint32_t *frame_slots;

static _Atomic uint32_t tree_number;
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

/* Under the lock. */
static bool define_path(uint32_t caller, const uint32_t *frames, uint32_t count)
{
    static uint8_t text[(MAX_STACK_FRAMES + 2) * VARINT_MAX_SIZE];
    struct buffer path = {.bytes = text, .capacity = sizeof text};
    const uint32_t first = tree_last_node() + 1;
    buffer_put_varint(&path, first - caller);
    buffer_put_varint(&path, count);
    for (uint32_t i = count; i > 0; i--) {
        if (!define_frame(frames[i - 1]))
            return false;
        buffer_put_varint(&path, frames[i - 1]);
    }
    const int64_t values[STACKS_VALUE_COUNT] = {[STACKS_FIRST] = first, [STACKS_COUNT] = count};
    return definitions_append(&(struct record){RECORD_STACKS, STACKS_VALUE_COUNT, false,
                                               (uint32_t)path.size, values, (const char *)text});
}

__attribute__((noinline)) static uint32_t add_missing(uint32_t number, uint32_t caller,
                                                      const uint32_t *frames, uint32_t count,
                                                      uint32_t *stacks, unsigned eighths)
{
    if (!definitions_lock())
        return 0;
    /* Another thread may have begun another recording, or added the path. */
    if (number == tree_number && caller <= tree_last_node()) {
        count = tree_follow(&caller, frames, count, stacks);
        if (count > 0 && tree_last_node() + count < node_limit / 8 * eighths &&
            tree_make_room(count) && define_path(caller, frames, count)) {
            tree_add_path(caller, frames, count);
            count = tree_follow(&caller, frames, count, stacks);
        }
    }
    definitions_unlock();
    return count == 0 ? caller : 0;
}

static inline uint32_t extend(uint32_t caller, const uint32_t *frames, uint32_t count,
                              uint32_t *stacks, unsigned eighths)
{
    const uint32_t number = tree_number;
    count = tree_follow(&caller, frames, count, stacks);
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
    tree_clear();
    tree_number++;
    node_limit = limit;
}
