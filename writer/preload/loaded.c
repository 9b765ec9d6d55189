#include "writer/preload/loaded.h"

#include "writer/preload/preload.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

DECLARE_NEXT(dl_iterate_phdr);

struct tour {
    loaded_visitor *visit;
    void *context;
    size_t position;
};

static const Elf64_Phdr *find_segment(const struct loaded *object, uint32_t type,
                                      const void *address)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        const uintptr_t offset = (uintptr_t)address - object->bias - segment->p_vaddr;
        if (segment->p_type == type && (address == NULL || offset < segment->p_memsz))
            return segment;
    }
    return NULL;
}

struct loaded loaded_from(const struct dl_phdr_info *info)
{
    struct loaded object = {.path = info->dlpi_name,
                            .bias = info->dlpi_addr,
                            .segments = info->dlpi_phdr,
                            .segment_count = info->dlpi_phnum};
    const Elf64_Phdr *dynamic = find_segment(&object, PT_DYNAMIC, NULL);
    if (dynamic != NULL)
        object.section = (const Elf64_Dyn *)(object.bias + dynamic->p_vaddr);
    return object;
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct tour *tour = context;
    struct loaded object = loaded_from(info);
    object.position = tour->position++;
    tour->visit(&object, tour->context);
    return 0;
}

void loaded_visit(loaded_visitor *visit, void *context)
{
    NEXT(dl_iterate_phdr)(visit_one, &(struct tour){visit, context, 0});
}

struct dynamic loaded_dynamic(const struct loaded *object)
{
    return dynamic_read(object->bias, object->section);
}

bool loaded_holds(const struct loaded *object, const void *address)
{
    return address != NULL && find_segment(object, PT_LOAD, address) != NULL;
}

static bool binds_an_address(const Elf64_Rela *relocation)
{
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
#ifdef __aarch64__
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#else
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#endif
}

void loaded_visit_bindings(const struct loaded *object, binding_visitor *visit, void *context)
{
    const struct dynamic dynamic = loaded_dynamic(object);
    const struct relocations lists[] = {dynamic.data, dynamic.calls};
    for (const struct relocations *list = lists; list < lists + 2; list++) {
        for (size_t i = 0; i < list->count; i++) {
            const Elf64_Rela *relocation = &list->first[i];
            const Elf64_Sym *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            if (binds_an_address(relocation) && relocation->r_offset % sizeof(uintptr_t) == 0)
                visit(object, (uintptr_t *)(object->bias + relocation->r_offset),
                      dynamic.names + symbol->st_name, context);
        }
    }
}

static int protection_of(const struct loaded *object, const void *word, uintptr_t page_mask)
{
    /* The loader protects from the start of the first page to the end of the last whole one. */
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO, NULL);
    if (relro != NULL) {
        const uintptr_t start = object->bias + relro->p_vaddr;
        if ((start & page_mask) <= (uintptr_t)word &&
            (uintptr_t)word < ((start + relro->p_memsz) & page_mask))
            return PROT_READ;
    }
    const uint32_t flags = find_segment(object, PT_LOAD, word)->p_flags;
    return PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((flags & PF_X) != 0 ? PROT_EXEC : 0);
}

int loaded_write(const struct loaded *object, uintptr_t *word, uintptr_t value)
{
    if (!loaded_holds(object, word))
        return EFAULT;
    const size_t page_size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)word & -page_size);
    const int protection = protection_of(object, word, -page_size);
    const bool is_protected = (protection & PROT_WRITE) == 0;
    if (is_protected && mprotect(page, page_size, protection | PROT_WRITE) != 0)
        return errno;
    /* Release: a thread that calls through the word depends on it for what it then reads. */
    atomic_store_explicit((_Atomic uintptr_t *)word, value, memory_order_release);
    if (is_protected)
        mprotect(page, page_size, protection);
    return 0;
}
