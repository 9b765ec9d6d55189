/* Interned names: equal texts give one Symbol. */
#ifndef CURRY_SYMBOL_H
#define CURRY_SYMBOL_H

#include "arena.h"

typedef struct Symbol {
    const char *text;
    struct Binder *binder; /* what the name means where type inference now stands */
    struct Symbol *next_in_bucket;
} Symbol;

typedef struct SymbolTable {
    Symbol **buckets;
    size_t bucket_count;
    size_t symbol_count;
} SymbolTable;

Symbol *symbol_intern(SymbolTable *table, Arena *arena, const char *text, size_t length);

#endif
