#include "writer/preload/allocators/wrapping.h"

#include "writer/core/notices.h"
#include "writer/preload/allocators/names.h"
#include "writer/preload/allocators/thunks.h"
#include "writer/preload/loaded.h"

#include <errno.h>

/* What a thunk stands for. All here is guarded by the lock that loaded_visit() holds. */
static struct wrapped {
    const Elf64_Sym *symbol; /* NULL: the thunk is free */
    const char *name;
    bool is_needed; /* the trace lacks blocks without it */
} wrapped[THUNK_COUNT];

static size_t initial_objects;
static size_t own_position = SIZE_MAX;

/* The thunks that the loader's bindings have yet to be changed to. */
struct batch {
    size_t count;
    uint8_t numbers[THUNK_COUNT];
    uintptr_t lowest;
    uintptr_t highest;
};

static void tell_unseen(const struct loaded *object, int error)
{
    static const Elf64_Dyn *last_told;
    if (object->section != last_told)
        notices_tell(NOTICE_ALLOCATOR_UNSEEN, *object->path != '\0' ? object->path : NULL, 0,
                     error);
    last_told = object->section;
}

static void mark_thunks_in_use(const struct loaded *object, void *context)
{
    bool *is_used = context;
    for (unsigned number = 0; number < THUNK_COUNT; number++) {
        const Elf64_Sym *symbol = wrapped[number].symbol;
        if (loaded_holds(object, symbol)) {
            const struct dynamic dynamic = loaded_dynamic(object);
            is_used[number] = dynamic_definition(&dynamic, wrapped[number].name) == symbol &&
                              object->bias + symbol->st_value == thunk_address(number);
        }
    }
}

static unsigned first_free_thunk(void)
{
    unsigned number = 0;
    while (number < THUNK_COUNT && wrapped[number].symbol != NULL)
        number++;
    return number;
}

/* THUNK_COUNT if there is none, even among those of objects that were unloaded. */
static unsigned find_free_thunk(void)
{
    if (first_free_thunk() == THUNK_COUNT) {
        bool is_used[THUNK_COUNT] = {false};
        loaded_visit(mark_thunks_in_use, is_used);
        for (unsigned number = 0; number < THUNK_COUNT; number++)
            wrapped[number].symbol = is_used[number] ? wrapped[number].symbol : NULL;
    }
    return first_free_thunk();
}

static int wrap_definition(struct batch *batch, const struct loaded *object, Elf64_Sym *symbol,
                           struct call_shape shape, struct wrapped what)
{
    const uintptr_t address = object->bias + symbol->st_value;
    if (!loaded_holds(object, (const void *)address))
        return 0; /* it is a thunk already */
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return ENOTSUP;
    const unsigned number = find_free_thunk();
    if (number == THUNK_COUNT)
        return ENOBUFS;
    thunk_targets[number] = (struct thunk_target){(allocator_function *)address, shape};
    const int error = loaded_write(object, &symbol->st_value, thunk_address(number) - object->bias);
    if (error != 0)
        return error;
    wrapped[number] = what;
    batch->numbers[batch->count++] = (uint8_t)number;
    batch->lowest = address < batch->lowest ? address : batch->lowest;
    batch->highest = address > batch->highest ? address : batch->highest;
    return 0;
}

static void wrap_family(struct batch *batch, const struct loaded *object,
                        enum allocator_family family, bool is_needed)
{
    const struct dynamic dynamic = loaded_dynamic(object);
    for (const struct allocator_name *name = allocator_names(family); *name->text != '\0'; name++) {
        struct call_shape shape = name->shape;
        /* These operators' blocks are seen beneath them, and lack only their exact size. */
        if (family == FAMILY_CXX && !is_needed) {
            if (shape.kind != CALL_NEW)
                continue;
            shape.kind = CALL_NEW_OVER_MALLOC;
        }
        Elf64_Sym *symbol = dynamic_definition(&dynamic, name->text);
        const struct wrapped what = {symbol, name->text, is_needed};
        const int error = symbol != NULL ? wrap_definition(batch, object, symbol, shape, what) : 0;
        if (error != 0 && is_needed)
            tell_unseen(object, error);
    }
}

static bool has_family(const struct dynamic *dynamic, enum allocator_family family)
{
    return dynamic_definition(dynamic, allocator_names(family)->text) != NULL;
}

static bool imports_an_allocator(const struct dynamic *dynamic)
{
    for (enum allocator_family family = 0; family < FAMILY_COUNT; family++) {
        if (family != FAMILY_CXX && dynamic_imports(dynamic, allocator_names(family)->text))
            return true;
    }
    return false;
}

static void wrap_object(struct batch *batch, const struct loaded *object, bool is_behind_hooks)
{
    const struct dynamic dynamic = loaded_dynamic(object);
    bool is_allocator = false;
    for (enum allocator_family family = 0; family < FAMILY_COUNT; family++) {
        if (family == FAMILY_CXX || !has_family(&dynamic, family))
            continue;
        is_allocator = true;
        if (family != FAMILY_C || !is_behind_hooks)
            wrap_family(batch, object, family, true);
    }
    /* An executable's own calls are direct. That it has malloc is told by a flag of the process. */
    if (is_allocator && object->position == 0 && !has_family(&dynamic, FAMILY_C))
        tell_unseen(object, 0);
    if (!has_family(&dynamic, FAMILY_CXX))
        return;
    const bool has_own_memory = is_allocator || !imports_an_allocator(&dynamic);
    wrap_family(batch, object, FAMILY_CXX, has_own_memory);
    /* It is no library of an allocator alone, so its own calls may be direct, or inlined. */
    if (has_own_memory && !is_allocator)
        tell_unseen(object, 0);
}

static void rebind_word(const struct loaded *object, uintptr_t *word, const char *name,
                        void *context)
{
    const struct batch *batch = context;
    if (*word < batch->lowest || *word > batch->highest)
        return;
    for (size_t i = 0; i < batch->count; i++) {
        const unsigned number = batch->numbers[i];
        if (*word != (uintptr_t)thunk_targets[number].function ||
            !names_match(name, wrapped[number].name))
            continue;
        const int error = loaded_write(object, word, thunk_address(number));
        if (error != 0 && wrapped[number].is_needed)
            tell_unseen(object, error);
        return;
    }
}

static void rebind_object(const struct loaded *object, void *batch)
{
    loaded_visit_bindings(object, rebind_word, batch);
}

/* Objects that the program started with keep what they were bound to: it is not theirs. */
static void rebind_late_object(const struct loaded *object, void *batch)
{
    if (object->position >= initial_objects)
        rebind_object(object, batch);
}

static void wrap_initial_object(const struct loaded *object, void *batch)
{
    initial_objects = object->position + 1;
    if (is_own_section(object->section))
        own_position = object->position;
    else
        wrap_object(batch, object, object->position > own_position);
}

/* A library that is opened with RTLD_DEEPBIND finds these before our hooks. */
static void wrap_behind_hooks(const struct loaded *object, void *batch)
{
    if (own_position < object->position && object->position < initial_objects) {
        const struct dynamic dynamic = loaded_dynamic(object);
        if (has_family(&dynamic, FAMILY_C))
            wrap_family(batch, object, FAMILY_C, false);
    }
}

static void wrap_for(const struct loaded *object, void *code)
{
    static bool has_late_objects;
    if (!loaded_holds(object, code))
        return;
    struct batch batch = {.lowest = UINTPTR_MAX};
    if (initial_objects == 0) {
        loaded_visit(wrap_initial_object, &batch);
        if (batch.count > 0)
            loaded_visit(rebind_object, &batch);
    } else if (object->position >= initial_objects) {
        if (!has_late_objects)
            loaded_visit(wrap_behind_hooks, &batch);
        has_late_objects = true;
        wrap_object(&batch, object, false);
        if (batch.count > 0)
            loaded_visit(rebind_late_object, &batch);
    }
}

void wrap_allocators(const void *code)
{
    loaded_visit(wrap_for, (void *)code);
}
