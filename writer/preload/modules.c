#include "writer/preload/modules.h"

#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/preload/code_cache.h"
#include "writer/preload/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MAX_BUILD_ID = 64
};

static struct module modules[MAX_MODULE_IDS]; /* [0] is none */
static uint32_t last_module;

static void define(const struct module *module)
{
    const int64_t values[MODULE_VALUE_COUNT] = {
        [MODULE_ID] = module->id,
        [MODULE_BIAS] = (int64_t)module->bias,
        [MODULE_BUILD_ID_SIZE] = module->build_id_size,
    };
    definitions_append(&(struct record){RECORD_MODULE, MODULE_VALUE_COUNT, false, module->text_size,
                                        values, module->text});
}

void preload_define_all(void)
{
    for (uint32_t id = 1; id <= last_module; id++)
        define(&modules[id]);
}

static uint32_t find_in_notes(const char *notes, size_t size, size_t alignment, char *build_id)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        const size_t body = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (body + note->n_descsz + alignment - 1) & -alignment;
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= MAX_BUILD_ID) {
            memcpy(build_id, notes + body, note->n_descsz);
            return note->n_descsz;
        }
    }
    return 0;
}

/* From memory, since the file may have been replaced. Linkers map its headers with its first page.
 */
static uint32_t read_build_id(const struct module *module, char *build_id)
{
    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)module->start;
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
        elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
        return 0;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(module->start + elf->e_phoff);
    uint32_t size = 0;
    for (unsigned i = 0; i < elf->e_phnum && size == 0; i++) {
        if (segments[i].p_type == PT_NOTE)
            size = find_in_notes((const char *)(module->bias + segments[i].p_vaddr),
                                 segments[i].p_memsz, segments[i].p_align == 8 ? 8 : 4, build_id);
    }
    return size;
}

static size_t read_path(const char *name, char path[PATH_MAX])
{
    if (name[0] == '\0') {
        const ssize_t size = readlink("/proc/self/exe", path, PATH_MAX);
        return size > 0 ? (size_t)size : 0;
    }
    /* As it was given to dlopen, which we take to have been in this directory. */
    size_t size = 0;
    if (name[0] != '/' && strchr(name, '/') != NULL && getcwd(path, PATH_MAX - 1) != NULL) {
        size = strlen(path);
        path[size++] = '/';
    }
    const size_t rest = strnlen(name, PATH_MAX - size);
    memcpy(path + size, name, rest);
    return size + rest;
}

/* The loader may map the executable's segments apart, and then tells only of the one asked for. */
static uint64_t first_address(const struct dl_find_object *object)
{
    if (object->dlfo_link_map->l_name[0] != '\0')
        return (uintptr_t)object->dlfo_map_start;
    return getauxval(AT_PHDR) & -(uint64_t)getpagesize();
}

static const struct module *add(const struct dl_find_object *object)
{
    static char text[MAX_BUILD_ID + PATH_MAX];
    if (last_module + 1 == MAX_MODULE_IDS)
        return NULL;
    struct module module = {
        .id = last_module + 1,
        .is_loaded = true,
        .bias = object->dlfo_link_map->l_addr,
        .start = first_address(object),
        .end = (uintptr_t)object->dlfo_map_end,
        .link_map = object->dlfo_link_map,
        .frame_index = object->dlfo_eh_frame,
    };
    module.build_id_size = read_build_id(&module, text);
    module.text_size = module.build_id_size + (uint32_t)read_path(object->dlfo_link_map->l_name,
                                                                  text + module.build_id_size);
    module.text = names_keep_text(text, module.text_size);
    if (module.text == NULL)
        return NULL;
    modules[module.id] = module;
    define(&module);
    return &modules[++last_module];
}

const struct module *module_at(uint64_t address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return NULL;
    for (uint32_t id = last_module; id > 0; id--) {
        if (modules[id].is_loaded && modules[id].link_map == object.dlfo_link_map &&
            modules[id].frame_index == object.dlfo_eh_frame)
            return &modules[id];
    }
    return add(&object);
}

static void forget_unloaded(void)
{
    for (uint32_t id = 1; id <= last_module; id++) {
        struct module *module = &modules[id];
        struct dl_find_object object;
        if (module->is_loaded && (_dl_find_object((void *)(module->end - 1), &object) != 0 ||
                                  object.dlfo_link_map != module->link_map)) {
            module->is_loaded = false;
            code_cache_forget(module->start, module->end);
        }
    }
}

DECLARE_NEXT(dlclose);

HOOK int dlclose(void *library)
{
    const int result = NEXT(dlclose)(library);
    const int saved_errno = errno;
    if (definitions_lock()) {
        forget_unloaded();
        definitions_unlock();
    }
    errno = saved_errno;
    return result;
}
