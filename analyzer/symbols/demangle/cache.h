/* Remembers recent symbols' names: the files of one build share most of their templates. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_CACHE_H
#define ANALYZER_SYMBOLS_DEMANGLE_CACHE_H

#include "analyzer/base/intern.h"

/* Zeroed, it is empty. */
struct demangle_cache {
    struct intern_table symbols;
    ARRAY(char *) names; /* by the symbol's id */
    size_t name_bytes;
};

/* As demangle_detail(), but the name is the cache's, and lasts until the next call. */
const char *demangle_detail_cached(struct demangle_cache *cache, const char *symbol, size_t size);

/* The same for demangle_function() with NAME_FULL. A cache serves only one of the two. */
const char *demangle_function_cached(struct demangle_cache *cache, const char *symbol, size_t size);

void demangle_cache_free(struct demangle_cache *cache);

#endif
