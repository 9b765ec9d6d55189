#include "writer/unwind/modules.h"

#include "writer/stacks/shelf.h"
#include "writer/unwind/loaded_object.h"
#include "writer/unwind/module_files.h"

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
static uint64_t first_address(const struct loaded_object *object)
{
    if (object->link_map->l_name[0] != '\0')
        return object->start;
    return getauxval(AT_PHDR) & -(uint64_t)getpagesize();
}

static bool is_object(const struct module *module, const struct loaded_object *object)
{
    return module->link_map == object->link_map && module->frame_index == object->frame_index;
}

struct module *module_at(uint64_t address)
{
    struct loaded_object object;
    if (!loaded_object_at(address, &object))
        return NULL;
    for (uint32_t index = loaded_count; index-- > 0;) {
        if (is_object(loaded_at(index), &object))
            return loaded_at(index);
    }
    struct module *module = loaded_at(loaded_count);
    if (module == NULL)
        return NULL;
    *module = (struct module){
        .bias = object.link_map->l_addr,
        .start = first_address(&object),
        .end = object.end,
        .link_map = object.link_map,
        .frame_index = object.frame_index,
    };
    module->id = module_file_id(module);
    loaded_count++;
    return module;
}

static bool is_gone(const struct module *module)
{
    struct loaded_object object;
    return !loaded_object_at(module->end - 1, &object) || !is_object(module, &object);
}

void modules_forget(uint64_t first, uint64_t last, void (*forget_code)(uint64_t last_key))
{
    for (uint32_t index = loaded_count; index-- > 0;) {
        struct module *module = loaded_at(index);
        if ((module->start <= last && first < module->end) || is_gone(module)) {
            forget_code(module->last_key);
            *module = *loaded_at(loaded_count - 1);
            loaded_count--;
        }
    }
}
