/* The functions that allocators export, and what their arguments mean. */
#ifndef WRITER_PRELOAD_ALLOCATORS_NAMES_H
#define WRITER_PRELOAD_ALLOCATORS_NAMES_H

#include "writer/preload/allocators/call.h"

enum allocator_family {
    FAMILY_C,
    FAMILY_CXX,
    FAMILY_SIZED,
    FAMILY_JEMALLOC,
    FAMILY_PREFIXED_JEMALLOC,
    FAMILY_TCMALLOC,
    FAMILY_MIMALLOC,
    FAMILY_COUNT,
};

/* No pointers, which every process would have to relocate. */
struct allocator_name {
    char text[43];
    struct call_shape shape;
};

/* The family's names, of which an object that has any has the first. An empty one ends them. */
const struct allocator_name *allocator_names(enum allocator_family family);

#endif
