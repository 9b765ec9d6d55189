#include "analyzer/sink/stacks/code.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/state.h"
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

void code_begin(struct code *code, struct store *store)
{
    code->store = store;
    code->weights = code_weights_create(&code->tree);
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

static void add_source(struct code *code, uint32_t id, const struct sink_frame *frame)
{
    const size_t position = code->sources.count;
    const struct source_frame *source = &frame->sources.items[position];
    struct frame_source added = {
        .line = source->line,
        .is_allocator = frame_is_allocator(source->function),
        .is_standard = frame_is_standard(source->function, frame->module_path, source->file),
    };
    added.function = text_id(code, source->function);
    added.file = text_id(code, source->file);
    STORE_INSERT(code->store, "_frame", cell_id(id), cell_integer((int64_t)position),
                 cell_id(added.function), cell_id(added.file), cell_id(added.line),
                 cell_integer(source->inlined), cell_id(frame->module),
                 cell_if(frame->module != 0, (int64_t)frame->address),
                 cell_integer(added.is_allocator), cell_integer(added.is_standard));
    ARRAY_PUSH(&code->sources, added);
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
    if (id <= code->tree.frames.count)
        return id;
    for (code->sources.count = 0; code->sources.count < frame->sources.count;)
        add_source(code, id, frame);
    return code_tree_add_frame(&code->tree, frame->module != 0 ? id : 0, code->sources.items,
                               code->sources.count);
}

uint32_t sink_frame(struct sink *sink, const struct sink_frame *frame)
{
    return frame_of(&sink->code, frame);
}

uint32_t code_named_frame(struct code *code, const char *function, const char *file, uint32_t line)
{
    const struct source_frame source = {.function = function, .file = file, .line = line};
    return frame_of(code, &(struct sink_frame){.sources = {&source, 1}});
}

static uint32_t unknown_frame(struct code *code)
{
    if (code->tree.unknown_frame == 0)
        code_tree_set_unknown(&code->tree, code_named_frame(code, UNKNOWN_FUNCTION, NULL, 0));
    return code->tree.unknown_frame;
}

struct code_weights *code_ready_weights(struct code *code)
{
    unknown_frame(code);
    return code->weights;
}

void sink_stack(struct sink *sink, uint32_t caller, uint32_t frame)
{
    struct code *code = &sink->code;
    code_tree_add_stack(&code->tree, caller, frame != 0 ? frame : unknown_frame(code));
    ARRAY_PUSH(&code->kept_ids, 0);
}

uint32_t sink_call(struct sink *sink, uint32_t caller, const char *function, const char *file,
                   uint32_t line)
{
    struct code *code = &sink->code;
    const uint32_t frame = function != NULL && *function != '\0'
                               ? code_named_frame(code, function, file, line)
                               : unknown_frame(code);
    if (map_add(&code->called_stacks, map_pair(caller, frame), code->tree.stacks.count + 1))
        sink_stack(sink, caller, frame);
    return (uint32_t)map_get(&code->called_stacks, map_pair(caller, frame));
}

uint32_t code_keep_call(struct code *code, uint32_t kept_caller, uint32_t frame)
{
    const uint64_t key = map_pair(kept_caller, frame);
    if (map_add(&code->kept_stacks, key, code->kept_stacks.count + 1))
        STORE_INSERT(code->store, "_stack", cell_id((int64_t)code->kept_stacks.count),
                     cell_id(kept_caller), cell_id(frame));
    return (uint32_t)map_get(&code->kept_stacks, key);
}

uint32_t code_keep_stack(struct code *code, uint32_t stack)
{
    const struct tree_stack *stacks = code->tree.stacks.items;
    uint32_t *kept_ids = code->kept_ids.items;
    ARRAY(uint32_t) pending = {0};
    for (; stack != 0 && kept_ids[stack - 1] == 0; stack = stacks[stack - 1].caller)
        ARRAY_PUSH(&pending, stack);
    uint32_t kept = stack != 0 ? kept_ids[stack - 1] : 0;
    for (; pending.count > 0; pending.count--) {
        const uint32_t next = *ARRAY_LAST(&pending) - 1;
        kept = kept_ids[next] = code_keep_call(code, kept, stacks[next].frame);
    }
    ARRAY_FREE(&pending);
    return kept;
}

void code_swap_stacks(struct code *code, struct input_stacks *other)
{
    const struct input_stacks own = {code->tree.stacks, code->kept_ids, code->called_stacks};
    code->tree.stacks = other->stacks;
    code->kept_ids = other->kept_ids;
    code->called_stacks = other->called_stacks;
    *other = own;
}

void code_end_input(struct code *code)
{
    code->tree.stacks.count = code->kept_ids.count = 0;
    map_free(&code->called_stacks);
}

static void store_row(void *store, const char *table, const struct cell *cells, size_t count)
{
    store_insert(store, table, cells, count);
}

void code_finish(struct code *code)
{
    code_weights_write(code->weights, store_row, code->store);
    code_weights_free(code->weights);
    code_tree_free(&code->tree);
    intern_free(&code->texts);
    intern_free(&code->module_keys);
    intern_free(&code->frame_keys);
    ARRAY_FREE(&code->sources);
    ARRAY_FREE(&code->kept_ids);
    map_free(&code->kept_stacks);
}
