/* The program's own mappings. The hooks keep no table: each records what its call did to a range of
 * addresses, and the reader works out what is live. As with blocks, a release is stamped before the
 * real call and an acquisition after it. */
#include "writer/core/producer.h"
#include "writer/preload/allocators/call.h"
#include "writer/preload/dynamic.h"
#include "writer/preload/own_mappings.h"
#include "writer/preload/preload.h"
#include "writer/unwind/impatient.h"
#include "writer/unwind/loaded_object.h"
#include "writer/unwind/stack_memory.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <unistd.h>

DECLARE_NEXT(mmap);
DECLARE_NEXT(mmap64);
DECLARE_NEXT(mremap);
DECLARE_NEXT(munmap);
DECLARE_NEXT(mprotect);
DECLARE_NEXT(sbrk);
DECLARE_NEXT(brk);

#define CALLER __builtin_return_address(0)

struct range {
    uintptr_t address;
    size_t size;
};

static struct range pages(const void *address, size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (struct range){(uintptr_t)address, (size + page - 1) & ~(page - 1)};
}

enum caller_kind {
    CALLER_PROGRAM,
    CALLER_SEEN_ALLOCATOR, /* a library whose blocks are recorded, and explain its mappings */
    CALLER_OWN_ALLOCATOR,  /* an executable that has its own malloc */
};

/* An allocator also maps outside our hooks: as it starts, and on threads of its own. */
static enum caller_kind kind_of(const void *caller)
{
    struct loaded_object object;
    if (!loaded_object_at((uintptr_t)caller, &object))
        return CALLER_PROGRAM;
    const struct link_map *module = object.link_map;
    const struct dynamic dynamic = dynamic_read(module->l_addr, module->l_ld);
    /* The C library and this one only seem to call, when a callback ends with a tail call. */
    if (dynamic_definition(&dynamic, "malloc") == NULL || is_c_library(&dynamic) ||
        is_own_section(module->l_ld))
        return CALLER_PROGRAM;
    return module == first_link_map() ? CALLER_OWN_ALLOCATOR : CALLER_SEEN_ALLOCATOR;
}

static bool is_recording(void)
{
    /* Relaxed: see sees_allocations(). */
    return atomic_load_explicit(&preload_state, memory_order_relaxed) == PRELOAD_COUNTING &&
           current_generation() != 0;
}

/* Starting a recording allocates, which an allocator that is in the middle of a call cannot bear.
 */
static bool sees_acquisition(const void *caller)
{
    /* Relaxed: see sees_allocations(). */
    const int state = atomic_load_explicit(&preload_state, memory_order_relaxed);
    if (inside_writer || pending_new.slack != 0 || environ == NULL || first_link_map() == NULL ||
        state == PRELOAD_IDLE || (state == PRELOAD_RESTING && !tuning_has_changed()))
        return false;
    const enum caller_kind kind = kind_of(caller);
    return kind == CALLER_PROGRAM ? sees_allocations()
                                  : kind == CALLER_OWN_ALLOCATOR && is_recording();
}

static void emit(enum mapping_change change, struct range range, unsigned flags, uint32_t stack,
                 uint64_t stamp)
{
    const int64_t values[MAPPING_VALUE_COUNT] = {
        [MAPPING_CHANGE] = change,
        [MAPPING_ADDRESS] = (int64_t)range.address,
        [MAPPING_BYTES] = (int64_t)range.size,
        [MAPPING_FLAGS] = flags,
        [MAPPING_STACK] = stack,
    };
    const struct record record = {
        .kind = RECORD_MAPPING, .values = values, .value_count = MAPPING_VALUE_COUNT};
    producer_emit(&(struct event){.tag = TAG_RECORD, .stamp = stamp, .record = &record});
}

static void acquired(const void *caller, enum mapping_change change, struct range range,
                     unsigned flags)
{
    if (!sees_acquisition(caller))
        return;
    inside_writer = true;
    const bool has_stack =
        preload_settings.alloc_mode != ALLOC_COUNTS && (flags & MAPPING_NO_ACCESS) == 0;
    emit(change, range, flags, has_stack ? current_stack_unless_stuck() : 0, 0);
    inside_writer = false;
}

/* 0 if the release is not to be recorded. A missed one would show as a leak, so it is recorded
 * beneath a hook of malloc too, where a signal handler may make it, if that needs no more than the
 * ring that the thread has. */
static uint64_t stamp_release(const void *caller)
{
    if (!is_recording() || kind_of(caller) == CALLER_SEEN_ALLOCATOR)
        return 0;
    if (producer.ring == NULL || producer.generation != current_generation()) {
        if (inside_writer)
            return 0;
        inside_writer = true;
        producer_join();
        inside_writer = false;
    }
    cycles_fence(); /* see producer_try_block() */
    return producer.held_stamp = stamp_now(producer.uses_cycles);
}

static void released(uint64_t stamp, enum mapping_change change, struct range range, unsigned flags)
{
    if (stamp == 0)
        return;
    const bool was_inside = inside_writer;
    inside_writer = true;
    emit(change, range, flags, 0, stamp);
    producer.held_stamp = 0;
    inside_writer = was_inside;
}

static void *mapped(const void *caller, void *address, size_t size, int protection, int flags)
{
    if (address == MAP_FAILED)
        return address;
    if ((flags & MAP_ANONYMOUS) != 0)
        acquired(caller, MAPPING_MAP, pages(address, size),
                 (protection == PROT_NONE ? MAPPING_NO_ACCESS : 0U) |
                     ((flags & MAP_NORESERVE) != 0 ? MAPPING_NO_RESERVE : 0U) |
                     ((flags & MAP_TYPE) != MAP_PRIVATE ? MAPPING_SHARED : 0U));
    else if ((flags & MAP_FIXED) != 0)
        released(stamp_release(caller), MAPPING_UNMAP, pages(address, size), 0);
    return address;
}

HOOK void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    void *result = NEXT(mmap)(address, size, protection, flags, descriptor, offset);
    return mapped(CALLER, result, size, protection, flags);
}

HOOK void *mmap64(void *address, size_t size, int protection, int flags, int descriptor,
                  off64_t offset)
{
    /* A musl child's C library may have only the other name. */
    __typeof__(&mmap64) next = NEXT(mmap64) != NULL ? NEXT(mmap64) : NEXT(mmap);
    void *result = next(address, size, protection, flags, descriptor, offset);
    return mapped(CALLER, result, size, protection, flags);
}

HOOK int munmap(void *address, size_t size)
{
    stack_memory_distrust((uintptr_t)address, size);
    const uint64_t stamp = stamp_release(CALLER);
    const int result = NEXT(munmap)(address, size);
    if (result == 0)
        released(stamp, MAPPING_UNMAP, pages(address, size), 0);
    return result;
}

HOOK void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = (flags & MREMAP_WITH_TARGET) != 0 ? va_arg(rest, void *) : NULL;
    va_end(rest);
    const uint64_t stamp = stamp_release(CALLER);
    void *result = NEXT(mremap)(address, old_size, size, flags, target);
    if (result == MAP_FAILED)
        return result;
    const struct range before = pages(address, old_size);
    const struct range after = pages(result, size);
    if (after.address == before.address && after.size <= before.size) {
        released(stamp, MAPPING_UNMAP,
                 (struct range){after.address + after.size, before.size - after.size}, 0);
    } else if (stamp != 0) {
        released(stamp, MAPPING_MOVE_FROM, before,
                 (flags & MREMAP_DONTUNMAP) != 0 ? MAPPING_STAYS : 0U);
        acquired(CALLER, MAPPING_MOVE_TO, after, 0);
    }
    return result;
}

HOOK int mprotect(void *address, size_t size, int protection)
{
    if ((protection & PROT_READ) == 0)
        stack_memory_distrust((uintptr_t)address, size);
    const uint64_t stamp = protection == PROT_NONE ? stamp_release(CALLER) : 0;
    const int result = NEXT(mprotect)(address, size, protection);
    if (result != 0)
        return result;
    if (protection == PROT_NONE)
        released(stamp, MAPPING_PROTECT, pages(address, size), MAPPING_NO_ACCESS);
    else if (is_recording()) /* else no reservation is known that it could open */
        acquired(CALLER, MAPPING_PROTECT, pages(address, size), 0);
    return result;
}

static void break_moved(const void *caller, uint64_t stamp, uintptr_t from, uintptr_t to)
{
    if (to > from)
        acquired(caller, MAPPING_MAP, (struct range){from, to - from}, 0);
    else if (to < from)
        released(stamp, MAPPING_UNMAP, (struct range){to, from - to}, 0);
}

HOOK void *sbrk(intptr_t increment)
{
    const uint64_t stamp = increment < 0 ? stamp_release(CALLER) : 0;
    void *before = NEXT(sbrk)(increment);
    if ((intptr_t)before != -1)
        break_moved(CALLER, stamp, (uintptr_t)before, (uintptr_t)before + (uintptr_t)increment);
    return before;
}

HOOK int brk(void *end)
{
    const uintptr_t before = (uintptr_t)NEXT(sbrk)(0);
    const uint64_t stamp = (uintptr_t)end < before ? stamp_release(CALLER) : 0;
    const int result = NEXT(brk)(end);
    /* The break is read again, since a call that asks for too low a one changes nothing. */
    if (result == 0)
        break_moved(CALLER, stamp, before, (uintptr_t)NEXT(sbrk)(0));
    return result;
}
