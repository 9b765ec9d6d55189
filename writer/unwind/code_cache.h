/* What is known of each code address that was met: a hash table that readers need no lock for. */
#ifndef WRITER_UNWIND_CODE_CACHE_H
#define WRITER_UNWIND_CODE_CACHE_H

#include "writer/unwind/cfi.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct code {
    _Atomic uint64_t key; /* 0: an empty slot */
    struct unwind_rule rule;
    uint32_t id; /* a return address's frame, or a function's name */
    bool is_ours;
    uint16_t into_function; /* how far a return address is from its function's start, or 0 */
};

struct code_table {
    uint64_t mask;
    uint64_t used;
    uint64_t *earlier_keys; /* for each slot, the key of its module that was entered before */
    _Alignas(32) struct code slots[];
};

/* A key is a return address, or a function's address with this added. */
#define FUNCTION_KEY ((uint64_t)1 << 63)

/* Added to the key of unloaded code. No address is as high. */
#define FORGOTTEN_KEY ((uint64_t)1 << 62)

extern struct code_table *_Atomic code_table;

/* Whether this module's frames are left out of stacks: only in the preload library, since a static
 * copy of the library shares its module with the program. */
extern bool code_hides_own;

/* Changes when entries are forgotten, so that copies of them can be. */
extern _Atomic uint32_t code_unloads;

static inline uint64_t code_hash(uint64_t key)
{
    return key * 0x9E3779B97F4A7C15U >> 40;
}

/* Makes the entry. NULL if it cannot. */
const struct code *code_cache_add(uint64_t key);

static inline const struct code *code_cache_find(const struct code_table *table, uint64_t key)
{
    for (uint64_t slot = code_hash(key); table != NULL; slot++) {
        const struct code *code = &table->slots[slot & table->mask];
        /* Acquire: pairs with the release store in enter(), so that the entry is whole. */
        const uint64_t found = atomic_load_explicit(&code->key, memory_order_acquire);
        if (found == key || found == 0)
            return found == key ? code : NULL;
    }
    return NULL;
}

/* `key` is not 0. */
static inline const struct code *code_at(uint64_t key)
{
    /* Acquire: pairs with the release store in table_with_room(). */
    const struct code *code =
        code_cache_find(atomic_load_explicit(&code_table, memory_order_acquire), key);
    return __builtin_expect(code != NULL, 1) ? code : code_cache_add(key);
}

/* With the definitions' lock held: the code of the module with that `last_key` is gone. */
void code_cache_forget(uint64_t last_key);

#endif
