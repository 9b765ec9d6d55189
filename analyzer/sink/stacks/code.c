/* Modules, frames and stacks; code_rows.c has the sums. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"
#include "analyzer/symbols/frame_kind.h"

#include <string.h>

static uint32_t text_id(struct code *code, const char *text)
{
    if (text == NULL || *text == '\0')
        return 0;
    const size_t known = code->texts.texts.count;
    const uint32_t id = intern(&code->texts, text, strlen(text));
    if (id > known)
        STORE_INSERT(code->store, "_code_text", cell_id(id), cell_text(text));
    return id;
}

static uint32_t place_of(struct code *code, struct place_key key)
{
    const uint32_t id = intern(&code->place_keys, (const char *)&key, sizeof key);
    if (id > code->places.count)
        ARRAY_PUSH(&code->places, (struct place){.key = key});
    return id;
}

uint32_t sink_module(struct sink *sink, const char *path, const char *build_id, uint32_t edition)
{
    struct code *code = &sink->code;
    char *key = memory_format("%u %s %s", edition, build_id, path);
    const size_t known = code->module_keys.texts.count;
    const uint32_t id = intern(&code->module_keys, key, strlen(key));
    free(key);
    if (id > known)
        STORE_INSERT(code->store, "_module", cell_id(id), cell_text(path),
                     cell_text(*build_id != '\0' ? build_id : NULL));
    return id;
}

void sink_module_load(struct sink *sink, uint32_t upid, uint32_t module, uint64_t bias)
{
    STORE_INSERT(sink->store, "_module_load", cell_id(upid), cell_id(module),
                 cell_integer((int64_t)bias));
}

static void add_source(struct code *code, const struct sink_frame *frame, size_t position)
{
    const struct source_frame *source = &frame->sources.items[position];
    const bool is_allocator = frame_is_allocator(source->function);
    const bool is_standard = frame_is_standard(source->function, frame->module_path, source->file);
    const uint32_t function = text_id(code, source->function);
    const uint32_t file = text_id(code, source->file);
    STORE_INSERT(code->store, "_frame", cell_id((int64_t)code->frames.count),
                 cell_integer((int64_t)position), cell_id(function), cell_id(file),
                 cell_id(source->line), cell_integer(source->inlined), cell_id(frame->module),
                 cell_if(frame->module != 0, (int64_t)frame->address), cell_integer(is_allocator),
                 cell_integer(is_standard));
    if (is_allocator)
        return;
    const uint32_t whole = place_of(code, (struct place_key){PLACE_FUNCTION, function, file, 0});
    const uint32_t line =
        place_of(code, (struct place_key){PLACE_LINE, function, file, source->line});
    code->places.items[line - 1].function_place = whole;
    ARRAY_PUSH(&code->frame_places, whole);
    ARRAY_PUSH(&code->frame_places, line);
    struct code_frame *added = ARRAY_LAST(&code->frames);
    if (added->self_line == 0)
        added->self_line = line;
    if (added->own_line == 0 && !is_standard)
        added->own_line = line;
}

static uint32_t frame_of(struct code *code, const struct sink_frame *frame)
{
    const struct source_frame *first = &frame->sources.items[0];
    uint64_t key[] = {frame->module, frame->address, 0};
    if (frame->module == 0) {
        key[1] = map_pair(text_id(code, first->function), text_id(code, first->file));
        key[2] = first->line;
    }
    const uint32_t id = intern(&code->frame_keys, (const char *)key, sizeof key);
    if (id <= code->frames.count)
        return id;
    const uint32_t first_place = (uint32_t)code->frame_places.count;
    ARRAY_PUSH(&code->frames, (struct code_frame){.first_place = first_place});
    if (frame->module != 0) {
        const uint32_t call = place_of(code, (struct place_key){PLACE_CALL, id, 0, 0});
        ARRAY_PUSH(&code->frame_places, call);
    }
    for (size_t position = 0; position < frame->sources.count; position++)
        add_source(code, frame, position);
    ARRAY_LAST(&code->frames)->place_count = (uint32_t)code->frame_places.count - first_place;
    return id;
}

uint32_t sink_frame(struct sink *sink, const struct sink_frame *frame)
{
    return frame_of(&sink->code, frame);
}

uint32_t code_unknown_frame(struct code *code)
{
    static const struct source_frame unknown = {.function = "(unknown)"};
    const uint32_t id = frame_of(code, &(struct sink_frame){.sources = {&unknown, 1}});
    /* A standard function that is known says more. */
    code->frames.items[id - 1].own_line = 0;
    return id;
}

void sink_stack(struct sink *sink, uint32_t caller, uint32_t frame)
{
    struct code *code = &sink->code;
    if (frame == 0)
        frame = code_unknown_frame(code);
    ARRAY_PUSH(&code->stacks, (struct code_stack){.caller = caller, .frame = frame});
}

uint32_t code_keep_stack(struct code *code, uint32_t stack)
{
    struct code_stack *stacks = code->stacks.items;
    ARRAY(uint32_t) pending = {0};
    for (; stack != 0 && stacks[stack - 1].kept == 0; stack = stacks[stack - 1].caller)
        ARRAY_PUSH(&pending, stack);
    uint32_t kept = stack != 0 ? stacks[stack - 1].kept : 0;
    for (; pending.count > 0; pending.count--) {
        struct code_stack *next = &stacks[*ARRAY_LAST(&pending) - 1];
        const uint64_t key = map_pair(kept, next->frame);
        if (map_add(&code->kept_stacks, key, code->kept_stacks.count + 1))
            STORE_INSERT(code->store, "_stack", cell_id((int64_t)code->kept_stacks.count),
                         cell_id(kept), cell_id(next->frame));
        kept = next->kept = (uint32_t)map_get(&code->kept_stacks, key);
    }
    ARRAY_FREE(&pending);
    return kept;
}

void code_free(struct code *code)
{
    intern_free(&code->texts);
    intern_free(&code->module_keys);
    intern_free(&code->frame_keys);
    intern_free(&code->place_keys);
    ARRAY_FREE(&code->places);
    ARRAY_FREE(&code->frames);
    ARRAY_FREE(&code->frame_places);
    ARRAY_FREE(&code->stacks);
    ARRAY_FREE(&code->rows);
    ARRAY_FREE(&code->nodes);
    map_free(&code->kept_stacks);
    map_free(&code->rows_by_heap_and_place);
}
