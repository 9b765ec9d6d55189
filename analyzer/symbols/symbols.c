#include "analyzer/symbols/symbols.h"

#include "analyzer/base/memory.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

void symbols_free(struct symbols *symbols)
{
    for (size_t index = 0; index < symbols->modules.count; index++) {
        struct named_module *module = symbols->modules.items[index];
        ARRAY_FREE(&module->points);
        ARRAY_FREE(&module->frames);
        for (int kind = 0; kind < POINT_KINDS; kind++)
            map_free(&module->points_by_offset[kind]);
        free(module);
    }
    ARRAY_FREE(&symbols->modules);
    demangle_cache_free(&symbols->demangled);
    demangle_cache_free(&symbols->functions);
    intern_free(&symbols->module_keys);
    intern_free(&symbols->directories);
    intern_free(&symbols->texts);
    if (symbols->resolver != NULL)
        resolver_free(symbols->resolver);
}

char *symbols_directory_of(const char *trace_path)
{
    char *copy = memory_format("%s", trace_path);
    char *directory = memory_format("%s", dirname(copy));
    free(copy);
    return directory;
}

const char *symbols_text(struct symbols *symbols, const char *text)
{
    return intern_text(&symbols->texts, intern(&symbols->texts, text, strlen(text)));
}

static uint32_t edition_of(const struct symbols *symbols, const char *build_id)
{
    return *build_id == '\0' ? symbols->directory : 0;
}

static char *module_key(const struct symbols *symbols, const char *path, const char *build_id)
{
    return memory_format("%u %s %s", edition_of(symbols, build_id), build_id, path);
}

struct named_module *symbols_known_module(struct symbols *symbols, const char *path,
                                          const char *build_id)
{
    char *key = module_key(symbols, path, build_id);
    const uint32_t id = intern_find(&symbols->module_keys, key, strlen(key));
    free(key);
    return id != 0 ? symbols->modules.items[id - 1] : NULL;
}

struct named_module *symbols_module(struct symbols *symbols, const char *path, const char *build_id)
{
    char *key = module_key(symbols, path, build_id);
    const uint32_t id = intern(&symbols->module_keys, key, strlen(key));
    free(key);
    if (id > symbols->modules.count) {
        struct named_module *module = memory_zeroed(1, sizeof *module);
        module->path = symbols_text(symbols, path);
        module->build_id = symbols_text(symbols, build_id);
        module->edition = edition_of(symbols, build_id);
        ARRAY_PUSH(&symbols->modules, module);
    }
    return symbols->modules.items[id - 1];
}

struct named_module *symbols_traced_module(struct symbols *symbols,
                                           const struct trace_process *process, uint32_t id)
{
    if (id == 0 || id >= process->module_count || process->modules[id].path == NULL)
        return NULL;
    const struct trace_module *traced = &process->modules[id];
    char *build_id = memory_hex(traced->build_id, traced->build_id_size);
    struct named_module *module = symbols_module(symbols, traced->path, build_id);
    free(build_id);
    return module;
}

struct place_walk {
    struct symbols *symbols;
    const struct trace_process *process;
    struct named_module **modules; /* by the trace's id; NULL until needed */
    place_visit *visit;
    void *context;
};

static void visit_place(const struct place_walk *walk, uint32_t id, enum code_point kind,
                        uint64_t offset)
{
    if (id >= walk->process->module_count)
        return;
    if (walk->modules[id] == NULL)
        walk->modules[id] = symbols_traced_module(walk->symbols, walk->process, id);
    if (walk->modules[id] != NULL)
        walk->visit(walk->context, (struct code_place){walk->modules[id], kind, offset});
}

void symbols_visit_places(struct symbols *symbols, struct trace_reader *reader, place_visit *visit,
                          void *context)
{
    const struct trace_process *process = trace_process(reader);
    const struct place_walk walk = {
        symbols, process,
        (struct named_module **)memory_zeroed(process->module_count + 1, sizeof(void *)), visit,
        context};
    for (size_t id = 1; id < process->frame_count; id++)
        visit_place(&walk, process->frames[id].module, POINT_CALL, process->frames[id].offset);
    const uint32_t last = process->module_count > 1 ? trace_read_names(reader) : 0;
    for (uint32_t name = 1; name <= last; name++) {
        uint32_t module = 0;
        uint64_t offset = 0;
        if (trace_name_is_function(trace_name(reader, name), &module, &offset))
            visit_place(&walk, module, POINT_ENTRY, offset);
    }
    free((void *)walk.modules);
}

void symbols_add_point(struct named_module *module, struct named_point point)
{
    struct map *points = &module->points_by_offset[point.kind];
    point.count = module->frames.count - point.first;
    const uint64_t known = map_get(points, point.offset);
    if (known == 0) {
        ARRAY_PUSH(&module->points, point);
        map_add(points, point.offset, module->points.count);
    } else if (module->points.items[known - 1].is_guess) {
        module->points.items[known - 1] = point;
    } else {
        module->frames.count = point.first;
    }
}

static struct source_frames ask_binary(struct symbols *symbols, struct named_module *module,
                                       enum code_point kind, uint64_t offset)
{
    if (symbols->resolver == NULL)
        symbols->resolver = resolver_new(symbols->options);
    if (module->binary == NULL) {
        module->binary = resolver_module(symbols->resolver, module->path, module->build_id);
        module->is_ocaml |= resolver_is_ocaml(module->binary);
    }
    return kind == POINT_CALL ? resolver_call_frames(module->binary, offset)
                              : resolver_frames(module->binary, offset);
}

static void give_frames(struct named_module *module, struct named_point *point,
                        struct source_frames frames)
{
    point->first = module->frames.count;
    point->count = frames.count;
    for (size_t index = 0; index < frames.count; index++)
        ARRAY_PUSH(&module->frames, frames.items[index]);
}

static void resolve(struct symbols *symbols, struct named_module *module, enum code_point kind,
                    uint64_t offset)
{
    struct named_point point = {.kind = kind, .offset = offset};
    give_frames(module, &point, ask_binary(symbols, module, kind, offset));
    /* The kernel's code in a process is in no file, so there is none to miss. */
    point.is_guess =
        resolver_problem(module->binary) != NULL && strcmp(module->path, "linux-vdso.so.1") != 0;
    symbols_add_point(module, point);
    if (module->debug_problem == NULL)
        module->debug_problem = resolver_debug_problem(module->binary);
}

void symbols_improve(struct symbols *symbols, struct named_module *module)
{
    bool found_lines = false;
    /* Without a build id, the file that is there now may be another build. */
    for (size_t index = 0; *module->build_id != '\0' && index < module->points.count; index++) {
        struct named_point *point = &module->points.items[index];
        if (module->frames.items[point->first].file != NULL && module->debug_problem == NULL)
            continue;
        const struct source_frames now = ask_binary(symbols, module, point->kind, point->offset);
        const bool had_file = module->frames.items[point->first].file != NULL;
        found_lines |= now.items[0].file != NULL;
        if (now.count >= point->count &&
            (now.items[0].file != NULL || (!had_file && now.items[now.count - 1].symbol != NULL)))
            give_frames(module, point, now);
    }
    if (found_lines)
        module->debug_problem = resolver_debug_problem(module->binary);
}

struct source_frames symbols_find(struct symbols *symbols, struct named_module *module,
                                  enum code_point kind, uint64_t offset, const char **problem)
{
    const struct map *points = &module->points_by_offset[kind];
    if (map_get(points, offset) == 0)
        resolve(symbols, module, kind, offset);
    const struct named_point *point = &module->points.items[map_get(points, offset) - 1];
    if (point->is_guess)
        *problem = resolver_problem(module->binary);
    return (struct source_frames){&module->frames.items[point->first], point->count};
}
