#include "writer/preload/allocators/sanitizers.h"

#include "writer/preload/allocators/names.h"
#include "writer/preload/loaded.h"

#include <stdlib.h>

typedef int object_callback(struct dl_phdr_info *info, size_t size, void *context);

DECLARE_NEXT(dl_iterate_phdr);

/* By what it replaces, since a runtime that gcc links statically exports no name of its own. */
static bool is_sanitizer(const struct dynamic *object)
{
    return dynamic_definition(object, "malloc") != NULL && !is_c_library(object) &&
           dynamic_definition(object, "pthread_create") != NULL &&
           dynamic_definition(object, "sigaction") != NULL;
}

struct parties {
    struct loaded own;
    struct loaded sanitizer;
    struct dynamic c_library;
};

static void find_party(const struct loaded *object, void *context)
{
    struct parties *parties = context;
    const struct dynamic dynamic = loaded_dynamic(object);
    if (is_own_section(object->section))
        parties->own = *object;
    else if (is_c_library(&dynamic))
        parties->c_library = dynamic;
    else if (parties->sanitizer.section == NULL && is_sanitizer(&dynamic))
        parties->sanitizer = *object;
}

/* A sanitizer must know of every thread, and be given its own blocks back. */
static bool must_reach_sanitizer(const char *name)
{
    for (const struct allocator_name *row = allocator_names(FAMILY_C); *row->text != '\0'; row++) {
        if (names_match(name, row->text))
            return true;
    }
    return names_match(name, "pthread_create") || names_match(name, "pthread_join") ||
           names_match(name, "pthread_detach");
}

static void bind_past_sanitizer(const struct loaded *own, uintptr_t *word, const char *name,
                                void *context)
{
    const struct parties *parties = context;
    if (!loaded_holds(&parties->sanitizer, (const void *)*word) || must_reach_sanitizer(name))
        return;
    const struct dynamic hooks = loaded_dynamic(own);
    const void *function = dynamic_function(&hooks, name);
    if (function == NULL)
        function = dynamic_function(&parties->c_library, name);
    if (function != NULL)
        loaded_write(own, word, (uintptr_t)function);
}

bool sanitizer_bypass(void)
{
    struct parties parties = {0};
    loaded_visit(find_party, &parties);
    if (parties.sanitizer.section == NULL)
        return false;
    loaded_visit_bindings(&parties.own, bind_past_sanitizer, &parties);
    /* One that is only preloaded sets itself up at its first allocation, and until then cannot
     * make a thread. */
    void *volatile block = malloc(1);
    free(block);
    return true;
}

struct listing {
    object_callback *callback;
    void *context;
    bool hides_us;
};

static void hide_from_address_sanitizer(const struct loaded *object, void *context)
{
    struct listing *listing = context;
    if (*object->path != '\0' && loaded_holds(object, (const void *)listing->callback)) {
        const struct dynamic dynamic = loaded_dynamic(object);
        listing->hides_us = dynamic_definition(&dynamic, "__asan_init") != NULL;
    }
}

static int list_unless_own(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct listing *listing = context;
    return is_own_section(loaded_from(info).section)
               ? 0
               : listing->callback(info, size, listing->context);
}

/* AddressSanitizer's shared runtime ends the program unless it is the first library in this list,
 * lest an earlier one keep calls from it. We pass them all on. */
HOOK int dl_iterate_phdr(object_callback *callback, void *context)
{
    struct listing listing = {callback, context, false};
    /* Relaxed: a shortcut, which no host with a sanitizer ever takes. */
    if (atomic_load_explicit(&preload_state, memory_order_relaxed) < PRELOAD_COUNTING)
        loaded_visit(hide_from_address_sanitizer, &listing);
    return listing.hides_us ? NEXT(dl_iterate_phdr)(list_unless_own, &listing)
                            : NEXT(dl_iterate_phdr)(callback, context);
}
