#include "writer/unwind/loaded_object.h"

#include "writer/core/common/system.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#ifdef DLFO_EH_SEGMENT_TYPE

bool loaded_object_at(uint64_t address, struct loaded_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object = (struct loaded_object){found.dlfo_link_map, (uintptr_t)found.dlfo_map_start,
                                     (uintptr_t)found.dlfo_map_end, found.dlfo_eh_frame};
    return true;
}

#else

/* Before glibc 2.35 the loader answers only under its lock, so this reads its list as a debugger
 * would. Another thread's dlclose may free a link at any time: none is read before the kernel says
 * that it can be, and none is believed unless the object's own headers agree with it. */

#pragma weak _r_debug

enum {
    MAX_LINKS = 1 << 16, /* freed links may form a circle */
    HINTS = 256,
    HINT_REACH = 1 << 18,
};

static bool describe(const struct link_map *map, const ElfW(Phdr) * segments, size_t count,
                     uint64_t address, struct loaded_object *object)
{
    *object = (struct loaded_object){.link_map = map, .start = UINT64_MAX};
    uint64_t dynamic = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        const uint64_t start = map->l_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            /* They are in the order of their addresses. */
            if (object->end == 0)
                object->start = start & -(uint64_t)getpagesize();
            object->end = start + segment->p_memsz;
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            object->frame_index = (const uint8_t *)start;
        } else if (segment->p_type == PT_DYNAMIC) {
            dynamic = start;
        }
    }
    return object->start <= address && address < object->end && dynamic == (uintptr_t)map->l_ld;
}

/* Linkers map a library's headers with its first page. */
static bool describe_library(const struct link_map *map, uint64_t address,
                             struct loaded_object *object)
{
    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)map->l_addr;
    const size_t page = (size_t)getpagesize();
    if ((uintptr_t)elf % page != 0 || !is_readable(elf) ||
        memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_phoff > page ||
        elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) > page)
        return false;
    return describe(map, (const ElfW(Phdr) *)((const char *)elf + elf->e_phoff), elf->e_phnum,
                    address, object);
}

static bool is_link(const struct link_map *map)
{
    return map != NULL && (uintptr_t)map % _Alignof(struct link_map) == 0 && is_readable(map) &&
           ((uintptr_t)map % (size_t)getpagesize() + sizeof *map <= (size_t)getpagesize() ||
            is_readable(&map->l_prev));
}

static bool is_listed(const struct link_map *map)
{
    const struct link_map *before = is_link(map) ? map->l_prev : NULL;
    return is_link(before) && before->l_next == map;
}

/* Linkers put code between a library's start and its dynamic section. */
static bool surrounds(const struct link_map *map, uint64_t address)
{
    return map->l_addr <= address && address < (uintptr_t)map->l_ld;
}

/* The library that starts nearest below the address. */
static const struct link_map *find_library(const struct link_map *executable, uint64_t address)
{
    const struct link_map *nearest = NULL;
    const struct link_map *map = executable->l_next;
    for (unsigned links = 0; links < MAX_LINKS && is_link(map); links++, map = map->l_next) {
        if (map->l_addr == 0 || map->l_addr > address)
            continue;
        if (surrounds(map, address))
            return map;
        if (nearest == NULL || map->l_addr > nearest->l_addr)
            nearest = map;
    }
    return nearest;
}

bool loaded_object_at(uint64_t address, struct loaded_object *object)
{
    static const struct link_map statically_linked = {.l_name = (char *)""};
    const struct link_map *executable =
        &_r_debug != NULL && _r_debug.r_map != NULL ? _r_debug.r_map : &statically_linked;
    if (describe(executable, (const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM), address,
                 object))
        return true;

    /* Relaxed: a hint is checked like any other link. It may name another library, whose headers
     * are not to be read: dlclose could unmap them just after the kernel's answer. */
    static const struct link_map *_Atomic hints[HINTS];
    const struct link_map *_Atomic *hint = &hints[address / HINT_REACH % HINTS];
    const struct link_map *map = atomic_load_explicit(hint, memory_order_relaxed);
    if (is_listed(map) && surrounds(map, address) && describe_library(map, address, object))
        return true;
    map = find_library(executable, address);
    if (map == NULL || !describe_library(map, address, object))
        return false;
    atomic_store_explicit(hint, map, memory_order_relaxed);
    return true;
}

#endif
