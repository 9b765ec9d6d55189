/* A thunk is a function that stands for one definition of one allocator function. */
#ifndef WRITER_PRELOAD_ALLOCATORS_THUNKS_H
#define WRITER_PRELOAD_ALLOCATORS_THUNKS_H

#include "writer/preload/allocators/call.h"

enum {
    THUNK_COUNT = 256
};

struct thunk_target {
    allocator_function *function;
    struct call_shape shape;
};

/* Each is set before its thunk's address is given to anyone. */
extern struct thunk_target thunk_targets[THUNK_COUNT];

uintptr_t thunk_address(unsigned number);

#endif
