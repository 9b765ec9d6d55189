/* The objects that the loader has mapped: visiting them, and changing a word of theirs. */
#ifndef WRITER_PRELOAD_LOADED_H
#define WRITER_PRELOAD_LOADED_H

#include "writer/preload/dynamic.h"

struct loaded {
    const char *path; /* empty for the executable */
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *section;
    size_t position; /* in the order of loading */
};

typedef void loaded_visitor(const struct loaded *object, void *context);

/* Holds the loader's lock on its list, which a visitor may take again. */
void loaded_visit(loaded_visitor *visit, void *context);

struct loaded loaded_from(const struct dl_phdr_info *info);
struct dynamic loaded_dynamic(const struct loaded *object);
bool loaded_holds(const struct loaded *object, const void *address);

typedef void binding_visitor(const struct loaded *object, uintptr_t *word, const char *name,
                             void *context);

/* Each word that the loader sets to a symbol's address, be it at the first call. */
void loaded_visit_bindings(const struct loaded *object, binding_visitor *visit, void *context);

/* Writes even to a read-only page, and leaves it so. 0 or an errno. */
int loaded_write(const struct loaded *object, uintptr_t *word, uintptr_t value);

#endif
