#include "writer/unwind/code_cache.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/names.h"
#include "writer/stacks/table.h"
#include "writer/unwind/modules.h"

#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>

enum {
    FIRST_SLOTS = 1024
};

struct code_table *_Atomic code_table;
_Atomic uint32_t code_unloads;
__attribute__((weak)) bool code_hides_own;

/* Code that is loaded again takes its old slot, so that the table does not grow with each load. */
static const struct code *enter(struct code_table *table, uint64_t key, const struct code *known,
                                uint64_t earlier_key)
{
    uint64_t slot = code_hash(key) & table->mask;
    while (table->slots[slot].key != 0 && table->slots[slot].key != (key | FORGOTTEN_KEY))
        slot = (slot + 1) & table->mask;
    struct code *code = &table->slots[slot];
    code->rule = known->rule;
    code->id = known->id;
    code->is_ours = known->is_ours;
    code->into_function = known->into_function;
    table->earlier_keys[slot] = earlier_key;
    table->used += code->key == 0;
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
    struct code_table *table =
        pages_map(sizeof *table + slots * (sizeof table->slots[0] + sizeof table->earlier_keys[0]));
    if (table == NULL)
        return NULL;
    table->mask = slots - 1;
    table->earlier_keys = (uint64_t *)&table->slots[slots];
    for (uint64_t i = 0; old != NULL && i <= old->mask; i++) {
        const uint64_t key = old->slots[i].key;
        if (key != 0 && (key & FORGOTTEN_KEY) == 0)
            enter(table, key, &old->slots[i], old->earlier_keys[i]);
    }
    /* Release: pairs with code_at(). */
    atomic_store_explicit(&code_table, table, memory_order_release);
    return table;
}

/* On aarch64 the kernel's code for that has no rule, or one that skips the interrupted function. */
static bool is_signal_return(uint64_t address, const struct module *module)
{
#ifdef __aarch64__
    const uint32_t *code = (const uint32_t *)address;
    return (module == NULL || module->start == getauxval(AT_SYSINFO_EHDR)) &&
           address % sizeof *code == 0 && is_readable(code) && code[0] == 0xD2801168 &&
           code[1] == 0xD4000001; /* mov x8, #139; svc #0 */
#else
    (void)address;
    (void)module;
    return false;
#endif
}

static void describe(uint64_t key, const struct module *module, struct code *code)
{
    const uint64_t address = key & ~FUNCTION_KEY;
    const uint32_t module_id = module != NULL ? module->id : 0;
    const uint64_t offset = address - (module_id != 0 ? module->bias : 0);
    if (key != address) {
        char name[48];
        snprintf(name, sizeof name, FUNCTION_NAME_FORMAT, module_id, offset);
        code->id = names_intern_locked(name);
        return;
    }
    uint64_t start = 0;
    if (module != NULL) {
        code->rule = cfi_rule(module->frame_index, address - 1, &start);
        code->into_function = address - start <= UINT16_MAX ? (uint16_t)(address - start) : 0;
        code->is_ours =
            code_hides_own && (uintptr_t)&describe - module->start < module->end - module->start;
    }
    /* Generated code may also be linked in, as V8's built-in functions are. */
    if (start == 0)
        code->rule = (struct unwind_rule){.base = BASE_GENERATED};
    if (code->rule.base != BASE_SIGNAL && is_signal_return(address, module))
        code->rule = (struct unwind_rule){.base = BASE_SIGNAL};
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
        /* A call may be its function's last instruction. */
        struct module *module = module_at(key < FUNCTION_KEY ? key - 1 : key - FUNCTION_KEY);
        struct code known = {0};
        describe(key, module, &known);
        code = enter(table, key, &known, module != NULL ? module->last_key : 0);
        if (module != NULL)
            module->last_key = key;
    }
    errno = saved_errno;
    definitions_unlock();
    return code;
}

void code_cache_forget(uint64_t last_key)
{
    struct code_table *table = atomic_load(&code_table);
    for (const struct code *code;
         last_key != 0 && (code = code_cache_find(table, last_key)) != NULL;) {
        const ptrdiff_t slot = code - table->slots;
        table->slots[slot].key = last_key | FORGOTTEN_KEY;
        last_key = table->earlier_keys[slot];
    }
    atomic_fetch_add(&code_unloads, 1);
}
