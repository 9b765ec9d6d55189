#include "writer/preload/unwind/modules.h"

#include "writer/core/definitions.h"
#include "writer/preload/preload.h"
#include "writer/preload/unwind/code_cache.h"
#include "writer/preload/unwind/module_files.h"
#include "writer/stacks/shelf.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

static struct shelf loaded;
static uint32_t loaded_count;

static struct module *loaded_at(uint32_t index)
{
    return shelf_item(&loaded, index, sizeof(struct module));
}

/* The loader may map the executable's segments apart, and then tells only of the one asked for. */
static uint64_t first_address(const struct dl_find_object *object)
{
    if (object->dlfo_link_map->l_name[0] != '\0')
        return (uintptr_t)object->dlfo_map_start;
    return getauxval(AT_PHDR) & -(uint64_t)getpagesize();
}

static bool is_object(const struct module *module, const struct dl_find_object *object)
{
    return module->link_map == object->dlfo_link_map &&
           module->frame_index == object->dlfo_eh_frame;
}

struct module *module_at(uint64_t address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return NULL;
    for (uint32_t index = loaded_count; index-- > 0;) {
        if (is_object(loaded_at(index), &object))
            return loaded_at(index);
    }
    struct module *module = loaded_at(loaded_count);
    if (module == NULL)
        return NULL;
    *module = (struct module){
        .bias = object.dlfo_link_map->l_addr,
        .start = first_address(&object),
        .end = (uintptr_t)object.dlfo_map_end,
        .link_map = object.dlfo_link_map,
        .frame_index = object.dlfo_eh_frame,
    };
    module->id = module_file_id(module);
    loaded_count++;
    return module;
}

static bool is_gone(const struct module *module)
{
    struct dl_find_object object;
    return _dl_find_object((void *)(module->end - 1), &object) != 0 || !is_object(module, &object);
}

/* Forgets the modules that are gone, and those that reach into that range. It is never wrong to
 * forget one: it is found again, with the same ids. */
static void forget(uint64_t first, uint64_t last)
{
    const int saved_errno = errno;
    if (!definitions_lock())
        return;
    for (uint32_t index = loaded_count; index-- > 0;) {
        struct module *module = loaded_at(index);
        if ((module->start <= last && first < module->end) || is_gone(module)) {
            code_cache_forget(module->last_key);
            *module = *loaded_at(loaded_count - 1);
            loaded_count--;
        }
    }
    definitions_unlock();
    errno = saved_errno;
}

static int take_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

static uint64_t load_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(take_load_count, &count);
    return count;
}

DECLARE_NEXT(dlclose);

HOOK int dlclose(void *library)
{
    const uint64_t loads = load_count();
    const int result = NEXT(dlclose)(library);
    forget(0, 0);
    /* What another thread loaded meanwhile may look just like what it replaced. */
    if (load_count() != loads)
        forget(0, UINT64_MAX);
    return result;
}

HOOK void __cxa_finalize(void *library);
DECLARE_NEXT(__cxa_finalize);

/* A library calls this as it is unloaded, also when libc does that by itself, as for iconv. */
void __cxa_finalize(void *library)
{
    NEXT(__cxa_finalize)(library);
    /* Every program comes here as it ends, most of them with nothing to forget. */
    if (atomic_load(&code_table) != NULL)
        forget((uintptr_t)library, (uintptr_t)library);
}
