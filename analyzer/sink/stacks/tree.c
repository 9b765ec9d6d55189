#include "analyzer/sink/stacks/tree.h"

static uint32_t place_of(struct code_tree *tree, struct place_key key)
{
    const uint32_t id = intern(&tree->place_keys, (const char *)&key, sizeof key);
    if (id > tree->places.count)
        ARRAY_PUSH(&tree->places, (struct place){.key = key});
    return id;
}

static void add_source(struct code_tree *tree, struct frame_places *frame,
                       const struct frame_source *source)
{
    const uint32_t whole =
        place_of(tree, (struct place_key){PLACE_FUNCTION, source->function, source->file, 0});
    const uint32_t line = place_of(
        tree, (struct place_key){PLACE_LINE, source->function, source->file, source->line});
    tree->places.items[line - 1].function_place = whole;
    ARRAY_PUSH(&tree->frame_places, whole);
    ARRAY_PUSH(&tree->frame_places, line);
    if (frame->self_line == 0)
        frame->self_line = line;
    if (frame->own_line == 0 && !source->is_standard)
        frame->own_line = line;
}

static struct frame_places add_places(struct code_tree *tree, enum frame_view view, uint32_t call,
                                      const struct frame_source *sources, size_t count)
{
    struct frame_places frame = {.first = (uint32_t)tree->frame_places.count};
    if (call != 0) {
        const uint32_t place = place_of(tree, (struct place_key){PLACE_CALL, call, 0, 0});
        ARRAY_PUSH(&tree->frame_places, place);
    }
    for (size_t index = 0; index < count; index++)
        if (view == WITH_ALLOCATORS || !sources[index].is_allocator)
            add_source(tree, &frame, &sources[index]);
    frame.count = (uint32_t)tree->frame_places.count - frame.first;
    return frame;
}

uint32_t code_tree_add_frame(struct code_tree *tree, uint32_t call,
                             const struct frame_source *sources, size_t count)
{
    bool has_allocator = false;
    for (size_t index = 0; index < count; index++)
        has_allocator |= sources[index].is_allocator;
    struct tree_frame frame;
    frame.in[WITH_ALLOCATORS] = add_places(tree, WITH_ALLOCATORS, call, sources, count);
    frame.in[WITHOUT_ALLOCATORS] = has_allocator
                                       ? add_places(tree, WITHOUT_ALLOCATORS, call, sources, count)
                                       : frame.in[WITH_ALLOCATORS];
    ARRAY_PUSH(&tree->frames, frame);
    return (uint32_t)tree->frames.count;
}

uint32_t code_tree_add_stack(struct code_tree *tree, uint32_t caller, uint32_t frame)
{
    ARRAY_PUSH(&tree->stacks, (struct tree_stack){caller, frame});
    return (uint32_t)tree->stacks.count;
}

void code_tree_set_unknown(struct code_tree *tree, uint32_t frame)
{
    tree->unknown_frame = frame;
    /* A standard function that is known says more. */
    for (int view = 0; view < FRAME_VIEWS; view++)
        tree->frames.items[frame - 1].in[view].own_line = 0;
}

void code_tree_free(struct code_tree *tree)
{
    intern_free(&tree->place_keys);
    ARRAY_FREE(&tree->places);
    ARRAY_FREE(&tree->frames);
    ARRAY_FREE(&tree->frame_places);
    ARRAY_FREE(&tree->stacks);
}
