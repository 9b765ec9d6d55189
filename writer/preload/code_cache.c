#include "writer/preload/code_cache.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/preload/modules.h"
#include "writer/stacks/table.h"

#include <errno.h>
#include <stdio.h>

enum {
    FIRST_SLOTS = 1024,
    FORGOTTEN = 1
};

struct code_table *_Atomic code_table;
_Atomic uint32_t code_unloads;

static const struct code *enter(struct code_table *table, uint64_t key, const struct code *known)
{
    uint64_t slot = code_hash(key);
    while (atomic_load_explicit(&table->slots[slot & table->mask].key, memory_order_relaxed) != 0)
        slot++;
    struct code *code = &table->slots[slot & table->mask];
    code->rule = known->rule;
    code->id = known->id;
    code->is_ours = known->is_ours;
    table->used++;
    /* Release: pairs with code_cache_find(). */
    atomic_store_explicit(&code->key, key, memory_order_release);
    return code;
}

/* An old table stays, since a thread may be reading it. */
static struct code_table *table_with_room(void)
{
    struct code_table *old = atomic_load(&code_table);
    if (old != NULL && old->used < old->mask / 2)
        return old;
    const uint64_t slots = old == NULL ? FIRST_SLOTS : 2 * (old->mask + 1);
    struct code_table *table = pages_map(sizeof *table + slots * sizeof table->slots[0]);
    if (table == NULL)
        return NULL;
    table->mask = slots - 1;
    for (uint64_t i = 0; old != NULL && i <= old->mask; i++) {
        if (atomic_load(&old->slots[i].key) > FORGOTTEN)
            enter(table, atomic_load(&old->slots[i].key), &old->slots[i]);
    }
    /* Release: pairs with code_at(). */
    atomic_store_explicit(&code_table, table, memory_order_release);
    return table;
}

static void describe(uint64_t key, struct code *code)
{
    const uint64_t address = key & ~FUNCTION_KEY;
    /* A call may be its function's last instruction. */
    const struct module *module = module_at(key == address ? address - 1 : address);
    const uint32_t module_id = module != NULL ? module->id : 0;
    const uint64_t offset = address - (module != NULL ? module->bias : 0);
    if (key != address) {
        char name[48];
        snprintf(name, sizeof name, FUNCTION_NAME_FORMAT, module_id, offset);
        code->id = names_intern_locked(name);
        return;
    }
    if (module != NULL) {
        code->rule = cfi_rule(module->frame_index, address - 1);
        code->is_ours = (uintptr_t)&describe - module->start < module->end - module->start;
    }
    code->id = code->is_ours ? 0 : frame_of_code(module_id, offset);
}

const struct code *code_cache_add(uint64_t key)
{
    if (!definitions_lock())
        return NULL;
    const int saved_errno = errno;
    struct code_table *table = table_with_room();
    const struct code *code = code_cache_find(table, key);
    if (table != NULL && code == NULL) {
        struct code known = {0};
        describe(key, &known);
        code = enter(table, key, &known);
    }
    errno = saved_errno;
    definitions_unlock();
    return code;
}

void code_cache_forget(uint64_t start, uint64_t end)
{
    struct code_table *table = atomic_load(&code_table);
    for (uint64_t i = 0; table != NULL && i <= table->mask; i++) {
        if ((atomic_load(&table->slots[i].key) & ~FUNCTION_KEY) - start < end - start)
            atomic_store(&table->slots[i].key, FORGOTTEN);
    }
    atomic_fetch_add(&code_unloads, 1);
}
