#include "analyzer/symbols/resolver.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"
#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/demangle/demangle.h"
#include "analyzer/symbols/elf_sections.h"
#include "analyzer/symbols/locate.h"
#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/unwind_table.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Where an unlinked object is laid out: not at 0, which stands for discarded code. */
enum {
    OBJECT_BASE = 0x10000
};

enum {
    EARLY_BYTES = 64 << 20,
    EARLY_MODULES = 64,
    DESCRIPTORS_PER_EARLY_MODULE = 8, /* each keeps one or two, and must leave most to others */
};

struct resolver_module {
    struct resolver *resolver;
    const char *path;
    const char *wanted_build_id;
    const char *build_id;
    const char *problem;
    bool opened;
    bool is_early;        /* opened by resolver_open_early(), and not yet confirmed */
    struct stat original; /* of the file that was then copied */
    Dwfl *session;
    Dwfl_Module *image; /* NULL if there is a problem */
    struct symbol_table table;
    struct map names; /* ids of readable names, by symbol */
    bool dwarf_loaded;
    struct debug_info *debug_info; /* NULL if there is none */
    Dwarf_Addr dwarf_bias;
    const char *directory;     /* of the file in use, with its slash */
    const char *dwarf_failure; /* why none of it can be read */
    Dwarf *shared_dwarf;       /* what dwz moved to another file, or NULL */
    int shared_descriptor;
};

struct resolver {
    struct resolver_options options;
    struct intern_table texts;
    ARRAY(struct resolver_module *) modules;
    struct map module_numbers; /* by the ids of path and build id */
    frame_list frames;
    uint64_t early_room; /* what copies may still take */
    int early_modules_left;
};

static uint32_t text_id(struct resolver *resolver, const char *text)
{
    return intern(&resolver->texts, text, strlen(text));
}

static const char *keep(struct resolver *resolver, const char *text)
{
    return intern_text(&resolver->texts, text_id(resolver, text));
}

static const char *take(struct resolver *resolver, char *text)
{
    const char *kept = keep(resolver, text);
    free(text);
    return kept;
}

struct resolver *resolver_new(struct resolver_options options)
{
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    resolver->options = options;
    resolver->early_room = EARLY_BYTES;
    resolver->early_modules_left =
        MIN(EARLY_MODULES, getdtablesize() / DESCRIPTORS_PER_EARLY_MODULE);
    if (options.search_path)
        resolver->options.search_path = keep(resolver, options.search_path);
    return resolver;
}

static void close_module(struct resolver_module *module)
{
    debug_info_free(module->debug_info);
    dwfl_end(module->session);
    if (module->shared_dwarf) {
        dwarf_end(module->shared_dwarf);
        close(module->shared_descriptor);
    }
    symbol_table_free(&module->table);
    map_free(&module->names);
    *module = (struct resolver_module){.resolver = module->resolver,
                                       .path = module->path,
                                       .wanted_build_id = module->wanted_build_id,
                                       .build_id = module->wanted_build_id};
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    for (size_t i = 0; i < resolver->modules.count; i++) {
        close_module(resolver->modules.items[i]);
        free(resolver->modules.items[i]);
    }
    ARRAY_FREE(&resolver->modules);
    ARRAY_FREE(&resolver->frames);
    map_free(&resolver->module_numbers);
    intern_free(&resolver->texts);
    free(resolver);
}

struct resolver_module *resolver_module(struct resolver *resolver, const char *path,
                                        const char *build_id)
{
    if (!build_id)
        build_id = "";
    const uint64_t key = map_pair(text_id(resolver, path), text_id(resolver, build_id));
    if (map_add(&resolver->module_numbers, key, resolver->modules.count + 1)) {
        struct resolver_module *module = memory_zeroed(1, sizeof *module);
        module->resolver = resolver;
        module->path = keep(resolver, path);
        module->build_id = module->wanted_build_id = keep(resolver, build_id);
        ARRAY_PUSH(&resolver->modules, module);
    }
    return resolver->modules.items[map_get(&resolver->module_numbers, key) - 1];
}

/* locate_module() has searched already, and libdw's own search would go to the network. */
static int find_nothing(Dwfl_Module *image, void **context, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)image, (void)context, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)found;
    errno = 0;
    return -1;
}

static bool is_unlinked(int descriptor)
{
    GElf_Ehdr header;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const bool unlinked = gelf_getehdr(elf, &header) && header.e_type == ET_REL;
    elf_end(elf);
    return unlinked;
}

static const char *directory_of(struct resolver *resolver, int descriptor)
{
    char *link = descriptor_path(descriptor);
    char *path = realpath(link, NULL);
    free(link);
    if (!path)
        return "";
    strrchr(path, '/')[1] = '\0';
    return take(resolver, path);
}

static int locate(const struct resolver_module *module, struct error *error)
{
    return locate_module(module->path, module->wanted_build_id, &module->resolver->options, error);
}

/* Closes the descriptor, and gives that of the copy, or -1. */
static int copy_in_place_of(struct resolver *resolver, int descriptor)
{
    const int copy = elf_copy_for_naming(descriptor, &resolver->early_room);
    close(descriptor);
    return copy;
}

/* Takes the descriptor. */
static bool load_image(struct resolver_module *module, int descriptor, struct error *error)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing,
                                             .section_address = dwfl_offline_section_address};
    module->directory = directory_of(module->resolver, descriptor);
    if (module->is_early && (descriptor = copy_in_place_of(module->resolver, descriptor)) < 0)
        return false;
    module->build_id = take(module->resolver, locate_build_id(descriptor));
    module->dwarf_failure = elf_expand_zstd(&descriptor);
    module->session = dwfl_begin(&callbacks);
    if (module->session)
        module->image = dwfl_report_elf(module->session, module->path, module->path, descriptor,
                                        is_unlinked(descriptor) ? OBJECT_BASE : 0, true);
    if (!module->image) {
        close(descriptor);
        return error_set(error, "%s: %s", module->path, dwfl_errmsg(-1));
    }
    dwfl_report_end(module->session, NULL, NULL);
    symbol_table_read(&module->table, module->image, &module->resolver->texts);
    return true;
}

static void open_module(struct resolver_module *module)
{
    if (module->opened)
        return;
    struct error error;
    const int descriptor = locate(module, &error);
    if (descriptor < 0 || !load_image(module, descriptor, &error))
        module->problem = keep(module->resolver, error.message);
    module->opened = true;
}

const char *resolver_problem(struct resolver_module *module)
{
    open_module(module);
    return module->problem;
}

bool resolver_is_ocaml(struct resolver_module *module)
{
    open_module(module);
    return module->table.is_ocaml;
}

const char *module_path(const struct resolver_module *module)
{
    return module->path;
}

const char *module_build_id(struct resolver_module *module)
{
    open_module(module);
    return module->build_id;
}

struct function_symbols module_functions(struct resolver_module *module)
{
    open_module(module);
    return (struct function_symbols){module->table.functions.items, module->table.functions.count};
}

const struct function_symbol *module_function_at(struct resolver_module *module, uint64_t address)
{
    open_module(module);
    return symbol_table_find(&module->table, address);
}

static const char *readable_name(struct resolver_module *module, const char *symbol)
{
    uint32_t id = (uint32_t)map_get(&module->names, (uintptr_t)symbol);
    if (!id) {
        char *name = demangle_function(symbol, NAME_FULL);
        id = text_id(module->resolver, name);
        free(name);
        map_add(&module->names, (uintptr_t)symbol, id);
    }
    return intern_text(&module->resolver->texts, id);
}

/* Returns why it cannot, or NULL. Left to itself, libdw would take any file at the link's path. */
static const char *join_shared_dwarf(struct resolver_module *module, Dwarf *dwarf)
{
    if (elf_has_section(dwarf_getelf(dwarf), ".debug_sup"))
        return "part of it is in a supplementary file; run dwz without --dwarf-5";
    const char *link = NULL;
    const void *id = NULL;
    const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id);
    if (id_size <= 0)
        return NULL;
    struct error error;
    int descriptor = locate_shared_dwarf(module->directory, link, id, id_size,
                                         &module->resolver->options, &error);
    if (descriptor < 0)
        return take(module->resolver, memory_format("dwz moved part of it to %s", error.message));
    if (module->is_early && (descriptor = copy_in_place_of(module->resolver, descriptor)) < 0)
        return "it cannot be copied";
    const char *cause = elf_expand_zstd(&descriptor);
    module->shared_dwarf = cause ? NULL : dwarf_begin(descriptor, DWARF_C_READ);
    if (!module->shared_dwarf) {
        close(descriptor);
        return take(module->resolver,
                    memory_format("%s: %s", link, cause ? cause : dwarf_errmsg(-1)));
    }
    module->shared_descriptor = descriptor;
    dwarf_setalt(dwarf, module->shared_dwarf);
    return NULL;
}

static void load_dwarf(struct resolver_module *module)
{
    module->dwarf_loaded = true;
    Elf *elf = dwfl_module_getelf(module->image, &module->dwarf_bias);
    if (module->dwarf_failure || !elf_has_dwarf(elf))
        return;
    elf_hide_unused_dwarf(elf);
    Dwarf *dwarf = dwfl_module_getdwarf(module->image, &module->dwarf_bias);
    module->dwarf_failure = dwarf ? join_shared_dwarf(module, dwarf) : dwfl_errmsg(-1);
    if (!module->dwarf_failure)
        module->debug_info = debug_info_new(dwarf, module->directory, &module->resolver->texts);
}

const char *resolver_debug_problem(struct resolver_module *module)
{
    if (module->dwarf_failure)
        return take(
            module->resolver,
            memory_format(
                "%s: no lines or inlined calls, since its debug information cannot be read: %s",
                module->path, module->dwarf_failure));
    const char *part = module->debug_info ? debug_info_missing_part(module->debug_info) : NULL;
    if (!part)
        return NULL;
    char *package = memory_format("%s.dwp", module->path);
    const bool is_packaged = access(package, F_OK) == 0;
    free(package);
    return take(module->resolver,
                memory_format("%s: no inlined calls, since %s%s", module->path, part,
                              is_packaged
                                  ? "; its .dwp package cannot be read, so keep the .dwo files"
                                  : ""));
}

static struct source_frames frames_at(struct resolver_module *module, uint64_t address,
                                      uint64_t shown_offset)
{
    const struct function_symbol *function = module_function_at(module, address);
    if (module->image && !module->dwarf_loaded)
        load_dwarf(module);
    frame_list *frames = &module->resolver->frames;
    frames->count = 0;
    if (module->debug_info)
        debug_info_frames(module->debug_info, address - module->dwarf_bias, frames);
    else
        ARRAY_PUSH(frames, (struct source_frame){0});

    struct source_frame *outermost = ARRAY_LAST(frames);
    if (function) {
        outermost->symbol = function->symbol;
        outermost->function = readable_name(module, function->symbol);
    } else if (!outermost->function) {
        /* So that a function's samples and calls make one row. */
        if (module->image)
            unwind_table_find_start(module->image, address, &shown_offset);
        outermost->function = take(
            module->resolver, memory_format("%s+0x%" PRIx64, basename(module->path), shown_offset));
    }
    return (struct source_frames){frames->items, frames->count};
}

struct source_frames resolver_call_frames(struct resolver_module *module, uint64_t offset)
{
    return frames_at(module, offset - 1, offset);
}

struct source_frames resolver_frames(struct resolver_module *module, uint64_t offset)
{
    return frames_at(module, offset, offset);
}

struct source_frame module_function_start(struct resolver_module *module,
                                          const struct function_symbol *function)
{
    const struct source_frames frames = resolver_frames(module, function->address);
    struct source_frame start = frames.items[frames.count - 1];
    const uint32_t declared =
        module->debug_info
            ? debug_info_declared_line(module->debug_info, function->address - module->dwarf_bias)
            : 0;
    if (declared)
        start.line = declared;
    return start;
}

/* Times of files may count in whole seconds, so a second change of a new one could go unseen. */
static bool has_settled(int descriptor, struct stat *status)
{
    return fstat(descriptor, status) == 0 && status->st_ctim.tv_sec < time(NULL) - 1;
}

/* libdw would map the .dwo files themselves. */
static bool is_self_contained(struct resolver_module *module)
{
    load_dwarf(module);
    return !module->dwarf_failure &&
           !(module->debug_info && debug_info_is_split(module->debug_info));
}

enum early_opening resolver_open_early(struct resolver_module *module)
{
    if (module->opened)
        return EARLY_OPEN;
    struct error ignored;
    const int descriptor = module->resolver->early_modules_left > 0 ? locate(module, &ignored) : -1;
    if (descriptor < 0)
        return EARLY_NEVER;
    if (!has_settled(descriptor, &module->original)) {
        close(descriptor);
        return EARLY_NOT_YET;
    }
    module->opened = module->is_early = true;
    if (!load_image(module, descriptor, &ignored) || !is_self_contained(module)) {
        close_module(module);
        return EARLY_NEVER;
    }
    module->resolver->early_modules_left--;
    return EARLY_OPEN;
}

static bool would_open_the_same(const struct resolver_module *module)
{
    struct error ignored;
    struct stat now;
    const int descriptor = locate(module, &ignored);
    if (descriptor < 0)
        return false;
    const bool is_same =
        fstat(descriptor, &now) == 0 && regular_file_is_unchanged(&now, &module->original);
    close(descriptor);
    return is_same;
}

void resolver_confirm_early(struct resolver *resolver)
{
    for (size_t i = 0; i < resolver->modules.count; i++) {
        struct resolver_module *module = resolver->modules.items[i];
        if (module->is_early && !would_open_the_same(module))
            close_module(module);
        module->is_early = false;
    }
}
