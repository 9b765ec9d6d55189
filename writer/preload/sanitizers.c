#include "writer/preload/sanitizers.h"

#include "writer/preload/loaded.h"
#include "writer/preload/preload.h"

typedef int object_callback(struct dl_phdr_info *info, size_t size, void *context);

DECLARE_NEXT(dl_iterate_phdr);

/* By what it replaces, since a runtime that gcc links statically exports no name of its own. */
static bool is_sanitizer(const struct dynamic *object)
{
    return dynamic_definition(object, "malloc") != NULL &&
           dynamic_definition(object, "gnu_get_libc_version") == NULL &&
           dynamic_definition(object, "pthread_create") != NULL &&
           dynamic_definition(object, "sigaction") != NULL;
}

bool sanitizer_replaces_malloc(void)
{
    for (const struct link_map *map = first_link_map(); map != NULL; map = map->l_next) {
        const struct dynamic object = dynamic_read(map->l_addr, map->l_ld);
        if (!is_own_section(map->l_ld) && is_sanitizer(&object))
            return true;
    }
    return false;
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
    if (atomic_load_explicit(&preload_state, memory_order_relaxed) != PRELOAD_COUNTING)
        loaded_visit(hide_from_address_sanitizer, &listing);
    return listing.hides_us ? NEXT(dl_iterate_phdr)(list_unless_own, &listing)
                            : NEXT(dl_iterate_phdr)(callback, context);
}
