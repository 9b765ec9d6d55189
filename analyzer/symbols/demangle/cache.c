#include "analyzer/symbols/demangle/cache.h"

#include "analyzer/symbols/demangle/demangle.h"
#include "analyzer/symbols/demangle/detail.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BYTES = 8 << 20,
    MAX_SYMBOLS = 1 << 15,
};

static const char *cached(struct demangle_cache *cache, const char *symbol, size_t size,
                          char *(*name_of)(const char *symbol))
{
    if (cache->symbols.bytes + cache->name_bytes > MAX_BYTES || cache->names.count == MAX_SYMBOLS)
        demangle_cache_free(cache);
    const uint32_t id = intern(&cache->symbols, symbol, size);
    if (id <= cache->names.count)
        return cache->names.items[id - 1];
    char *name = name_of(intern_text(&cache->symbols, id));
    ARRAY_PUSH(&cache->names, name);
    cache->name_bytes += name != NULL ? strlen(name) : 0;
    return name;
}

const char *demangle_detail_cached(struct demangle_cache *cache, const char *symbol, size_t size)
{
    return cached(cache, symbol, size, demangle_detail);
}

static char *full_function(const char *symbol)
{
    return demangle_function(symbol, NAME_FULL);
}

const char *demangle_function_cached(struct demangle_cache *cache, const char *symbol, size_t size)
{
    return cached(cache, symbol, size, full_function);
}

void demangle_cache_free(struct demangle_cache *cache)
{
    for (size_t index = 0; index < cache->names.count; index++)
        free(cache->names.items[index]);
    ARRAY_FREE(&cache->names);
    intern_free(&cache->symbols);
    *cache = (struct demangle_cache){0};
}
