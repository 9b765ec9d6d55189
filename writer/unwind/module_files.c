#include "writer/unwind/module_files.h"

#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/core/recording.h"
#include "writer/stacks/shelf.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    MAX_BUILD_ID = 64,
    FILE_SLOTS = 1024,
    MAX_PLACES = 8, /* at which a file gets a new id; more would use up the ids */
};

struct module_file {
    uint64_t bias;
    const char *text; /* the build id, then the path */
    uint32_t text_size;
    uint32_t build_id_size;
    uint32_t next_in_slot;
};

struct segments {
    const ElfW(Phdr) * items;
    size_t count;
};

static struct shelf files_by_id;
static uint32_t last_file;
static uint32_t file_slots[FILE_SLOTS];

static struct module_file *file_at(uint32_t id)
{
    return shelf_item(&files_by_id, id, sizeof(struct module_file));
}

static void define(uint32_t id)
{
    const struct module_file *file = file_at(id);
    const int64_t values[MODULE_VALUE_COUNT] = {
        [MODULE_ID] = id,
        [MODULE_BIAS] = (int64_t)file->bias,
        [MODULE_BUILD_ID_SIZE] = file->build_id_size,
    };
    definitions_append(&(struct record){RECORD_MODULE, MODULE_VALUE_COUNT, false, file->text_size,
                                        values, file->text});
}

void module_files_define_all(void)
{
    for (uint32_t id = 1; id <= last_file; id++)
        define(id);
}

/* From memory, since the file may have been replaced. Linkers map its headers with its first page.
 */
static struct segments segments_of(const struct module *module)
{
    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)module->start;
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
        elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
        return (struct segments){0};
    return (struct segments){(const ElfW(Phdr) *)(module->start + elf->e_phoff), elf->e_phnum};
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

static uint32_t read_build_id(const struct module *module, char *build_id)
{
    const struct segments segments = segments_of(module);
    uint32_t size = 0;
    for (size_t i = 0; i < segments.count && size == 0; i++) {
        const ElfW(Phdr) *segment = &segments.items[i];
        if (segment->p_type == PT_NOTE)
            size = find_in_notes((const char *)(module->bias + segment->p_vaddr), segment->p_memsz,
                                 segment->p_align == 8 ? 8 : 4, build_id);
    }
    return size;
}

/* The kernel's name for the file behind the module's code. Negative if it does not tell. */
static ssize_t read_mapped_path(const struct module *module, char path[PATH_MAX])
{
    const struct segments segments = segments_of(module);
    const uint64_t page = (uint64_t)getpagesize();
    for (size_t i = 0; i < segments.count; i++) {
        const ElfW(Phdr) *segment = &segments.items[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        const uint64_t start = module->bias + segment->p_vaddr;
        char link[64];
        snprintf(link, sizeof link, "/proc/self/map_files/%" PRIx64 "-%" PRIx64, start & -page,
                 (start + segment->p_filesz + page - 1) & -page);
        return readlink(link, path, PATH_MAX);
    }
    return -1;
}

static size_t make_absolute(const char *name, char path[PATH_MAX])
{
    size_t size = 0;
    if (name[0] != '/' && getcwd(path, PATH_MAX - 1) != NULL) {
        size = strlen(path);
        path[size++] = '/';
    }
    const size_t rest = strnlen(name, PATH_MAX - size);
    memcpy(path + size, name, rest);
    return size + rest;
}

static size_t read_path(const struct module *module, char path[PATH_MAX])
{
    const char *name = module->link_map->l_name;
    if (module->start == getauxval(AT_SYSINFO_EHDR))
        return (size_t)(stpcpy(path, name) - path);
    ssize_t size = -1;
    /* Without an interpreter, what the kernel started is the loader itself: `ld.so ./program`. */
    if (name[0] == '\0' && getauxval(AT_BASE) != 0)
        size = readlink("/proc/self/exe", path, PATH_MAX);
    /* The directory may have changed since, and a descriptor means nothing to another process. */
    else if (name[0] != '/' || strncmp(name, "/proc/", strlen("/proc/")) == 0)
        size = read_mapped_path(module, path);
    if (size > 0)
        return (size_t)size;
    return make_absolute(name[0] != '\0' ? name : (const char *)getauxval(AT_EXECFN), path);
}

static uint32_t intern_file(struct module_file file)
{
    uint32_t *slot = &file_slots[names_hash(file.text, file.text_size) % FILE_SLOTS];
    unsigned places = 0;
    for (uint32_t id = *slot; id != 0; id = file_at(id)->next_in_slot) {
        const struct module_file *known = file_at(id);
        if (known->text_size == file.text_size &&
            memcmp(known->text, file.text, file.text_size) == 0 &&
            (known->bias == file.bias || ++places == MAX_PLACES))
            return id;
    }
    struct module_file *added = last_file + 1 < MAX_MODULE_IDS ? file_at(last_file + 1) : NULL;
    file.text = added != NULL ? names_keep_text(file.text, file.text_size) : NULL;
    if (file.text == NULL) {
        count_loss(LOSS_NAME_REFUSED, 1);
        return 0;
    }
    file.next_in_slot = *slot;
    *added = file;
    atomic_signal_fence(memory_order_seq_cst); /* a fork must not see the id without the file */
    define(++last_file);
    return *slot = last_file;
}

uint32_t module_file_id(const struct module *module)
{
    static char text[MAX_BUILD_ID + PATH_MAX];
    const uint32_t build_id_size = read_build_id(module, text);
    size_t size = build_id_size + read_path(module, text + build_id_size);
    /* The build id will tell whether the file that took its place is the same. */
    const size_t mark = strlen(DELETED);
    if (build_id_size > 0 && size > mark && memcmp(text + size - mark, DELETED, mark) == 0)
        size -= mark;
    return intern_file((struct module_file){module->bias, text, (uint32_t)size, build_id_size, 0});
}
