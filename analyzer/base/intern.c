#include "analyzer/base/intern.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Texts with one hash take consecutive keys. Leaves `key` at the text's own or the first free. */
ALWAYS_INLINE uint32_t find(const struct intern_table *table, const char *text, size_t size,
                            uint64_t *key)
{
    for (*key = XXH3_64bits(text, size);; ++*key) {
        const uint32_t id = (uint32_t)map_get(&table->ids_by_hash, *key);
        if (id == 0)
            return 0;
        const struct interned_text *known = &table->texts.items[id - 1];
        if (known->size == size && same_bytes(known->text, text, size))
            return id;
    }
}

uint32_t intern_find(const struct intern_table *table, const char *text, size_t size)
{
    uint64_t key;
    return find(table, text, size, &key);
}

uint32_t intern(struct intern_table *table, const char *text, size_t size)
{
    uint64_t key;
    const uint32_t id = find(table, text, size, &key);
    if (id != 0)
        return id;
    ARRAY_PUSH(&table->texts, (struct interned_text){memory_copy_text(text, size), size});
    table->bytes += size;
    map_add(&table->ids_by_hash, key, table->texts.count);
    return (uint32_t)table->texts.count;
}

void intern_free(struct intern_table *table)
{
    for (size_t index = 0; index < table->texts.count; index++)
        free(table->texts.items[index].text);
    ARRAY_FREE(&table->texts);
    map_free(&table->ids_by_hash);
    table->bytes = 0;
}
