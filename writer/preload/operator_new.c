/* C++'s operator new and delete, by their mangled names: jemalloc and tcmalloc define their own,
 * which never reach malloc. Exceptions pass through these frames, which have nothing to undo. */
#include "writer/preload/preload.h"

#include "writer/producer.h"

#include <dlfcn.h>
#include <stdlib.h>

/* No operator has more than these three, all passed in registers; it ignores those it lacks. */
typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

struct cxx_operator {
    const char *name;
    void *_Atomic next;
};

/* A C program that loads a C++ plug-in has the operators in the plug-in's scope only. The runtime
 * that defines them is pinned, since its address is kept. */
static void *find_in_private_scope(struct cxx_operator *hook, const void *caller)
{
    const bool was_inside = inside_writer;
    inside_writer = true;
    Dl_info info;
    const char *const candidates[] = {"libstdc++.so.6", "libc++abi.so.1",
                                      dladdr(caller, &info) != 0 ? info.dli_fname : ""};
    void *found = NULL;
    for (size_t i = 0; found == NULL && i < sizeof candidates / sizeof candidates[0]; i++) {
        void *library = dlopen(candidates[i], RTLD_LAZY | RTLD_NOLOAD);
        found = library == NULL ? NULL : dlsym(library, hook->name);
        if (found == NULL && library != NULL)
            dlclose(library);
    }
    dlerror();
    inside_writer = was_inside;
    if (found == NULL)
        abort(); /* unreachable: the caller could not have been loaded without a definition */
    atomic_store_explicit(&hook->next, found, memory_order_relaxed); /* see next_definition() */
    return found;
}

static void *next_operator(struct cxx_operator *hook, const void *caller)
{
    void *next = next_definition(&hook->next, hook->name);
    return next != NULL ? next : find_in_private_scope(hook, caller);
}

static void *hook_new(new_function *next, size_t size, size_t alignment, uintptr_t second,
                      uintptr_t third)
{
    if (!sees_allocations())
        return next(size, second, third);
    pending_new = (struct pending_new){.size = size, .slack = alignment};
    void *block = next(size, second, third);
    pending_new.slack = 0;
    if (block != NULL && block != pending_new.recorded)
        producer_alloc(0, (uintptr_t)block, size, 0);
    pending_new.recorded = block; /* for the operator that called this one */
    return block;
}

static void hook_delete(delete_function *next, void *block, uintptr_t second, uintptr_t third)
{
    const bool seen = block != NULL && sees_allocations();
    if (seen) {
        inside_writer = true;
        producer_free(0, (uintptr_t)block);
    }
    next(block, second, third);
    if (seen)
        inside_writer = false;
}

#define NEW(function, symbol, alignment)                                                         \
    HOOK new_function function __asm__(symbol);                                                  \
    void *function(size_t size, uintptr_t second, uintptr_t third)                               \
    {                                                                                            \
        static struct cxx_operator hook = {.name = (symbol)};                                    \
        return hook_new((new_function *)next_operator(&hook, __builtin_return_address(0)), size, \
                        alignment, second, third);                                               \
    }

#define DELETE(function, symbol)                                                                 \
    HOOK delete_function function __asm__(symbol);                                               \
    void function(void *block, uintptr_t second, uintptr_t third)                                \
    {                                                                                            \
        static struct cxx_operator hook = {.name = (symbol)};                                    \
        hook_delete((delete_function *)next_operator(&hook, __builtin_return_address(0)), block, \
                    second, third);                                                              \
    }

NEW(new_object, "_Znwm", 1)
NEW(new_array, "_Znam", 1)
NEW(new_object_nothrow, "_ZnwmRKSt9nothrow_t", 1)
NEW(new_array_nothrow, "_ZnamRKSt9nothrow_t", 1)
NEW(new_object_aligned, "_ZnwmSt11align_val_t", second)
NEW(new_array_aligned, "_ZnamSt11align_val_t", second)
NEW(new_object_aligned_nothrow, "_ZnwmSt11align_val_tRKSt9nothrow_t", second)
NEW(new_array_aligned_nothrow, "_ZnamSt11align_val_tRKSt9nothrow_t", second)

DELETE(delete_object, "_ZdlPv")
DELETE(delete_array, "_ZdaPv")
DELETE(delete_object_sized, "_ZdlPvm")
DELETE(delete_array_sized, "_ZdaPvm")
DELETE(delete_object_nothrow, "_ZdlPvRKSt9nothrow_t")
DELETE(delete_array_nothrow, "_ZdaPvRKSt9nothrow_t")
DELETE(delete_object_aligned, "_ZdlPvSt11align_val_t")
DELETE(delete_array_aligned, "_ZdaPvSt11align_val_t")
DELETE(delete_object_sized_aligned, "_ZdlPvmSt11align_val_t")
DELETE(delete_array_sized_aligned, "_ZdaPvmSt11align_val_t")
DELETE(delete_object_aligned_nothrow, "_ZdlPvSt11align_val_tRKSt9nothrow_t")
DELETE(delete_array_aligned_nothrow, "_ZdaPvSt11align_val_tRKSt9nothrow_t")
