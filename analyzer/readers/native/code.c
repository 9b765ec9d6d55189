#include "analyzer/readers/native/code.h"

#include "analyzer/base/memory.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/symbols/symbols_file.h"

#include <string.h>
#include <sys/param.h>

static struct traced_module *module_of(const struct native_code *code, uint32_t id)
{
    return id < code->modules.count && code->modules.items[id].named != NULL
               ? &code->modules.items[id]
               : NULL;
}

/* 0 if the trace lacks the frame. */
static uint32_t feed_frame(struct native_code *code, uint32_t traced_id)
{
    const struct trace_frame *frame = &code->process->frames[traced_id];
    struct traced_module *module = module_of(code, frame->module);
    if (module != NULL) {
        const struct sink_frame call = {
            .module = module->id,
            .module_path = module->named->path,
            .address = frame->offset,
            .sources = symbols_find(code->symbols, module->named, POINT_CALL, frame->offset,
                                    &module->problem),
        };
        ocaml_runtime_note_frame(&code->ocaml, traced_id, call.sources);
        return sink_frame(code->sink, &call);
    }
    if (frame->function == NULL && frame->offset == 0)
        return 0;
    char *address = memory_format("0x%" PRIx64, frame->offset);
    const char *function = trace_frame_is_generated(frame)
                               ? perf_map_function(code->generated, frame->offset)
                               : frame->function;
    const struct source_frame source = {
        .function = function != NULL ? function : address,
        .file = frame->file,
        .line = frame->line,
    };
    const uint32_t id = sink_frame(code->sink, &(struct sink_frame){.sources = {&source, 1}});
    free(address);
    return id;
}

static void feed_stacks(struct native_code *code)
{
    const struct trace_process *process = code->process;
    for (size_t id = code->frames.count; id < process->frame_count; id++) {
        const uint32_t frame = id > 0 ? feed_frame(code, (uint32_t)id) : 0;
        ARRAY_PUSH(&code->frames, frame);
    }
    for (size_t id = MAX(code->stack_count, 1); id < process->stack_count; id++) {
        const struct trace_stack *stack = &process->stacks[id];
        sink_stack(code->sink, stack->caller,
                   stack->frame < process->frame_count ? code->frames.items[stack->frame] : 0);
        ocaml_runtime_note_stack(&code->ocaml, (uint32_t)id, stack->caller, stack->frame);
    }
    code->stack_count = process->stack_count;
}

static void find_names(struct native_code *code, const char *trace_path)
{
    const struct trace_process *process = code->process;
    struct error error;
    char *directory = symbols_directory_of(trace_path);
    if (process->module_count > 1 && !symbols_enter(code->symbols, directory, &error))
        sink_diagnostic(code->sink, "unusable_symbols", 1, error.message);
    free(directory);
    if (!perf_map_read(code->symbols, process, trace_path, &error))
        sink_diagnostic(code->sink, "unusable_perf_map", 1, error.message);
    code->generated = perf_map_module(code->symbols, process);
}

void native_code_feed(struct native_code *code, const char *trace_path, uint32_t upid)
{
    const struct trace_process *process = code->process;
    if (code->modules.count < process->module_count || code->frames.count < process->frame_count)
        find_names(code, trace_path);
    for (uint32_t id = (uint32_t)code->modules.count; id < process->module_count; id++) {
        ARRAY_PUSH(&code->modules, (struct traced_module){0});
        struct traced_module *module = &code->modules.items[id];
        module->named = id > 0 ? symbols_traced_module(code->symbols, process, id) : NULL;
        if (module->named == NULL)
            continue;
        module->id = sink_module(code->sink, module->named->path, module->named->build_id,
                                 module->named->edition);
        sink_module_load(code->sink, upid, module->id, process->modules[id].bias);
    }
    feed_stacks(code);
}

uint32_t native_code_name(struct native_code *code, const char *name)
{
    uint32_t id = 0;
    uint64_t offset = 0;
    if (!trace_name_is_function(name, &id, &offset))
        return sink_name(code->sink, name, strlen(name));
    struct traced_module *module = module_of(code, id);
    char *text = NULL;
    if (module != NULL) {
        const struct source_frames frames =
            symbols_find(code->symbols, module->named, POINT_ENTRY, offset, &module->problem);
        text = memory_format("%s", frames.items[frames.count - 1].function);
    } else {
        text = memory_format("0x%" PRIx64, offset);
    }
    const uint32_t function = sink_name(code->sink, text, strlen(text));
    free(text);
    return function;
}

void native_code_end(struct native_code *code)
{
    bool is_ocaml = false;
    for (size_t id = 1; id < code->modules.count; id++) {
        const struct traced_module *module = &code->modules.items[id];
        is_ocaml |= module->named != NULL && module->named->is_ocaml;
        if (module->named != NULL && module->named->debug_problem != NULL)
            sink_diagnostic(code->sink, "unusable_debug_info", 1, module->named->debug_problem);
        if (module->problem == NULL)
            continue;
        char *message = memory_format("%s; to name its functions, give its directory to "
                                      "--symbol-path",
                                      module->problem);
        sink_diagnostic(code->sink, "unusable_binary", 1, message);
        free(message);
    }
    if (is_ocaml && code->process->heap_count == 0)
        sink_diagnostic(
            code->sink, "ocaml_heap_missing", 1,
            "an OCaml program, whose own heap malloc does not see; to record it, link "
            "the passtrace package and call Passtrace.start (): see docs/instrument/ocaml.md");
    ARRAY_FREE(&code->modules);
    ARRAY_FREE(&code->frames);
    ocaml_runtime_free(&code->ocaml);
}
