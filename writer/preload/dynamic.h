/* The dynamic symbols and relocations of loaded objects, read from memory. Unlike dlsym this
 * allocates nothing, takes no lock, leaves dlerror alone, and calls nothing that another preloaded
 * library or a sanitizer could have replaced. */
#ifndef WRITER_PRELOAD_DYNAMIC_H
#define WRITER_PRELOAD_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct relocations {
    const Elf64_Rela *first;
    size_t count;
};

struct dynamic {
    uintptr_t bias;
    Elf64_Sym *symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
    struct relocations data; /* without those that name no symbol, if the linker counted them */
    struct relocations calls;
};

/* The executable's, and through it all that follow in the order of loading. NULL under a loader
 * that is not glibc's. */
const struct link_map *first_link_map(void);

static inline bool is_own_section(const Elf64_Dyn *section)
{
    return section == _DYNAMIC;
}

struct dynamic dynamic_read(uintptr_t bias, const Elf64_Dyn *section);

/* The default version of a function that the object exports, or NULL. */
Elf64_Sym *dynamic_definition(const struct dynamic *object, const char *name);

static inline bool is_c_library(const struct dynamic *object)
{
    return dynamic_definition(object, "gnu_get_libc_version") != NULL;
}

/* Its address, or NULL. */
void *dynamic_function(const struct dynamic *object, const char *name);

/* For a name with a hash in it. This one is slow, and does call the C library. */
void *dynamic_function_containing(const struct dynamic *object, const char *part);

/* glibc's own, whoever else defines it. */
void *c_library_function(const char *name);

bool dynamic_imports(const struct dynamic *object, const char *name);

bool names_match(const char *a, const char *b);

#endif
