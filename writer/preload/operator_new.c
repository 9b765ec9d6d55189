/* C++'s operator new and delete, by their mangled names: jemalloc and tcmalloc define their own,
 * which never reach malloc. Exceptions pass through these frames, which have nothing to undo. */
#include "writer/preload/preload.h"

#include "writer/preload/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* No operator has more than these three, all passed in registers; it ignores those it lacks. */
typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

#define OPERATORS(NEW, DELETE)                                                    \
    NEW(new_object, "_Znwm", 1)                                                   \
    NEW(new_array, "_Znam", 1)                                                    \
    NEW(new_object_nothrow, "_ZnwmRKSt9nothrow_t", 1)                             \
    NEW(new_array_nothrow, "_ZnamRKSt9nothrow_t", 1)                              \
    NEW(new_object_aligned, "_ZnwmSt11align_val_t", second)                       \
    NEW(new_array_aligned, "_ZnamSt11align_val_t", second)                        \
    NEW(new_object_aligned_nothrow, "_ZnwmSt11align_val_tRKSt9nothrow_t", second) \
    NEW(new_array_aligned_nothrow, "_ZnamSt11align_val_tRKSt9nothrow_t", second)  \
    DELETE(delete_object, "_ZdlPv")                                               \
    DELETE(delete_array, "_ZdaPv")                                                \
    DELETE(delete_object_sized, "_ZdlPvm")                                        \
    DELETE(delete_array_sized, "_ZdaPvm")                                         \
    DELETE(delete_object_nothrow, "_ZdlPvRKSt9nothrow_t")                         \
    DELETE(delete_array_nothrow, "_ZdaPvRKSt9nothrow_t")                          \
    DELETE(delete_object_aligned, "_ZdlPvSt11align_val_t")                        \
    DELETE(delete_array_aligned, "_ZdaPvSt11align_val_t")                         \
    DELETE(delete_object_sized_aligned, "_ZdlPvmSt11align_val_t")                 \
    DELETE(delete_array_sized_aligned, "_ZdaPvmSt11align_val_t")                  \
    DELETE(delete_object_aligned_nothrow, "_ZdlPvSt11align_val_tRKSt9nothrow_t")  \
    DELETE(delete_array_aligned_nothrow, "_ZdaPvSt11align_val_tRKSt9nothrow_t")

#define NUMBER(function, ...) function##_number,
enum {
    OPERATORS(NUMBER, NUMBER) OPERATOR_COUNT
};

#define NEW_SYMBOL(function, symbol, alignment) symbol,
#define DELETE_SYMBOL(function, symbol) symbol,
static const char *const symbols[OPERATOR_COUNT] = {OPERATORS(NEW_SYMBOL, DELETE_SYMBOL)};
static void *_Atomic next_operators[OPERATOR_COUNT];

/* While loading, for the reason given at DECLARE_NEXT. A C program has none. */
__attribute__((constructor)) static void find_in_global_scope(void)
{
    for (size_t i = 0; i < OPERATOR_COUNT; i++) {
        if (next_definition(&next_operators[i], symbols[i]) == NULL)
            break;
    }
}

/* Takes every missing operator that the library has, since a later one may be reached by a tail
 * call, which hides its caller. The library is then pinned, since its addresses are kept. */
static void take_operators(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL)
        return;
    bool is_used = false;
    for (size_t i = 0; i < OPERATOR_COUNT; i++) {
        void *missing = NULL;
        void *found = dlsym(library, symbols[i]);
        if (found != NULL && atomic_compare_exchange_strong(&next_operators[i], &missing, found))
            is_used = true;
    }
    if (!is_used)
        dlclose(library);
}

/* A C program that loads a C++ plug-in has the operators in the plug-in's scope only. */
static void *find_in_private_scope(size_t number, const void *caller)
{
    const int saved_errno = errno;
    const bool was_inside = inside_writer;
    inside_writer = true;
    take_operators("libstdc++.so.6");
    take_operators("libc++abi.so.1");
    Dl_info info;
    if (atomic_load(&next_operators[number]) == NULL && dladdr(caller, &info) != 0)
        take_operators(info.dli_fname);
    dlerror();
    inside_writer = was_inside;
    errno = saved_errno;
    void *found = atomic_load(&next_operators[number]);
    if (found == NULL)
        abort(); /* unreachable: the caller could not have been loaded without a definition */
    return found;
}

static inline __attribute__((always_inline)) void *next_operator(size_t number, const void *caller)
{
    void *next = next_definition(&next_operators[number], symbols[number]);
    return next != NULL ? next : find_in_private_scope(number, caller);
}

static void *hook_new(new_function *next, size_t size, size_t alignment, uintptr_t second,
                      uintptr_t third)
{
    if (!sees_allocations())
        return next(size, second, third);
    pending_new = (struct pending_new){.size = size, .slack = alignment};
    void *block = next(size, second, third);
    pending_new.slack = 0;
    if (block != NULL && block != pending_new.recorded) {
        inside_writer = true;
        record_block(block, size);
        inside_writer = false;
    }
    pending_new.recorded = block; /* for the operator that called this one */
    return block;
}

static __attribute__((noinline)) void record_delete(delete_function *next, void *block,
                                                    uintptr_t second, uintptr_t third)
{
    const bool seen = block != NULL && sees_allocations();
    if (seen) {
        inside_writer = true;
        record_release(block);
    }
    next(block, second, third);
    if (seen)
        inside_writer = false;
}

static inline void hook_delete(delete_function *next, void *block, uintptr_t second,
                               uintptr_t third)
{
    if (release_is_ignored(block))
        next(block, second, third);
    else
        record_delete(next, block, second, third);
}

#define NEW(function, symbol, alignment)                                                         \
    HOOK new_function function __asm__(symbol);                                                  \
    void *function(size_t size, uintptr_t second, uintptr_t third)                               \
    {                                                                                            \
        return hook_new(                                                                         \
            (new_function *)next_operator(function##_number, __builtin_return_address(0)), size, \
            alignment, second, third);                                                           \
    }

#define DELETE(function, symbol)                                                              \
    HOOK delete_function function __asm__(symbol);                                            \
    void function(void *block, uintptr_t second, uintptr_t third)                             \
    {                                                                                         \
        hook_delete(                                                                          \
            (delete_function *)next_operator(function##_number, __builtin_return_address(0)), \
            block, second, third);                                                            \
    }

OPERATORS(NEW, DELETE)
