#include "writer/preload/dynamic.h"

#include "writer/preload/preload.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#pragma weak _r_debug

enum {
    VERSION_IS_HIDDEN = 0x8000
};

const struct link_map *first_link_map(void)
{
    return &_r_debug != NULL ? _r_debug.r_map : NULL;
}

struct dynamic dynamic_read(uintptr_t bias, const Elf64_Dyn *section)
{
    struct dynamic object = {.bias = bias};
    size_t relative_count = 0;
    for (const Elf64_Dyn *entry = section; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias, unless the section is read-only. */
        const uintptr_t value = entry->d_un.d_val;
        void *address = (void *)(value < bias ? value + bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            object.symbols = address;
            break;
        case DT_STRTAB:
            object.names = address;
            break;
        case DT_VERSYM:
            object.versions = address;
            break;
        case DT_GNU_HASH:
            object.gnu_hash = address;
            break;
        case DT_HASH:
            object.old_hash = address;
            break;
        case DT_RELA:
            object.data.first = address;
            break;
        case DT_RELASZ:
            object.data.count = value / sizeof(Elf64_Rela);
            break;
        case DT_RELACOUNT:
            relative_count = value;
            break;
        case DT_JMPREL:
            object.calls.first = address;
            break;
        case DT_PLTRELSZ:
            object.calls.count = value / sizeof(Elf64_Rela);
            break;
        default:
            break;
        }
    }
    if (0 < relative_count && relative_count <= object.data.count) {
        object.data.first += relative_count;
        object.data.count -= relative_count;
    }
    return object;
}

bool names_match(const char *a, const char *b)
{
    for (; *a == *b; a++, b++) {
        if (*a == '\0')
            return true;
    }
    return false;
}

static bool defines(const struct dynamic *object, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           (object->versions == NULL || (object->versions[index] & VERSION_IS_HIDDEN) == 0) &&
           names_match(object->names + symbol->st_name, name);
}

static uint32_t find_by_gnu_hash(const struct dynamic *object, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter != '\0'; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t bucket_count = object->gnu_hash[0];
    const uint32_t first_hashed = object->gnu_hash[1];
    const uint32_t filter_words = object->gnu_hash[2];
    const uint64_t *filter = (const uint64_t *)&object->gnu_hash[4];
    if (bucket_count == 0 || (filter[hash / 64 & (filter_words - 1)] >> hash % 64 & 1) == 0)
        return STN_UNDEF;
    const uint32_t *buckets = (const uint32_t *)&filter[filter_words];
    for (uint32_t index = buckets[hash % bucket_count]; index != STN_UNDEF; index++) {
        /* The lowest bit ends the chain. */
        const uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(object, index, name))
            return index;
        if ((link & 1) != 0)
            break;
    }
    return STN_UNDEF;
}

static uint32_t find_by_old_hash(const struct dynamic *object, const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter != '\0'; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    const uint32_t bucket_count = object->old_hash[0];
    const uint32_t *buckets = &object->old_hash[2];
    uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !defines(object, index, name))
        index = buckets[bucket_count + index];
    return index;
}

Elf64_Sym *dynamic_definition(const struct dynamic *object, const char *name)
{
    uint32_t index = STN_UNDEF;
    if (object->gnu_hash != NULL)
        index = find_by_gnu_hash(object, name);
    else if (object->old_hash != NULL)
        index = find_by_old_hash(object, name);
    return index != STN_UNDEF ? &object->symbols[index] : NULL;
}

static bool is_named_by(const struct dynamic *object, struct relocations list, const char *name)
{
    for (size_t i = 0; i < list.count; i++) {
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(list.first[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF && names_match(object->names + symbol->st_name, name))
            return true;
    }
    return false;
}

bool dynamic_imports(const struct dynamic *object, const char *name)
{
    return is_named_by(object, object->calls, name) || is_named_by(object, object->data, name);
}

void *dynamic_function(const struct dynamic *object, const char *name)
{
    const Elf64_Sym *symbol = dynamic_definition(object, name);
    if (symbol == NULL)
        return NULL;
    void *address = (void *)(object->bias + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
}

void *dynamic_function_containing(const struct dynamic *object, const char *part)
{
    if (object->gnu_hash == NULL)
        return NULL;
    const uint32_t bucket_count = object->gnu_hash[0];
    const uint32_t first_hashed = object->gnu_hash[1];
    const uint32_t *buckets = &object->gnu_hash[4 + 2 * object->gnu_hash[2]];
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        for (uint32_t index = buckets[bucket]; index != STN_UNDEF; index++) {
            const char *name = object->names + object->symbols[index].st_name;
            if (strstr(name, part) != NULL)
                return dynamic_function(object, name);
            if ((buckets[bucket_count + index - first_hashed] & 1) != 0)
                break;
        }
    }
    return NULL;
}

void *c_library_function(const char *name)
{
    for (const struct link_map *map = first_link_map(); map != NULL; map = map->l_next) {
        const struct dynamic object = dynamic_read(map->l_addr, map->l_ld);
        if (is_c_library(&object))
            return dynamic_function(&object, name);
    }
    return NULL;
}

/* The objects up to the C library are never unloaded, and it has every function that is hooked. */
static void *find_after_own(const struct link_map *map, const char *name)
{
    for (bool is_after = false; map != NULL; map = map->l_next) {
        if (is_after) {
            const struct dynamic object = dynamic_read(map->l_addr, map->l_ld);
            void *found = dynamic_function(&object, name);
            if (found != NULL)
                return found;
        }
        is_after = is_after || is_own_section(map->l_ld);
    }
    return NULL;
}

void *next_definition_slow(void *_Atomic *cache, const char *name)
{
    const struct link_map *first = first_link_map();
    void *found = first != NULL ? find_after_own(first, name) : dlsym(RTLD_NEXT, name);
    atomic_store_explicit(cache, found, memory_order_relaxed); /* see next_definition() */
    return found;
}
