#include "symbol.h"

#include <stdint.h>
#include <string.h>

static Symbol **bucket_of(const SymbolTable *table, const char *text, size_t length)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return &table->buckets[hash % table->bucket_count];
}

static void insert(SymbolTable *table, Symbol *symbol)
{
    Symbol **bucket = bucket_of(table, symbol->text, strlen(symbol->text));
    symbol->next_in_bucket = *bucket;
    *bucket = symbol;
    table->symbol_count++;
}

static void grow(SymbolTable *table, Arena *arena)
{
    SymbolTable larger = {.bucket_count = 2 * table->bucket_count + 63};
    larger.buckets = (Symbol **)arena_allocate(arena, larger.bucket_count * sizeof(Symbol *));
    for (size_t i = 0; i < table->bucket_count; i++) {
        while (table->buckets[i] != NULL) {
            Symbol *symbol = table->buckets[i];
            table->buckets[i] = symbol->next_in_bucket;
            insert(&larger, symbol);
        }
    }
    *table = larger;
}

Symbol *symbol_intern(SymbolTable *table, Arena *arena, const char *text, size_t length)
{
    if (table->symbol_count == table->bucket_count)
        grow(table, arena);
    for (Symbol *old = *bucket_of(table, text, length); old != NULL; old = old->next_in_bucket) {
        if (strncmp(old->text, text, length) == 0 && old->text[length] == '\0')
            return old;
    }
    Symbol *symbol = NEW(arena, Symbol);
    symbol->text = arena_text(arena, text, length);
    insert(table, symbol);
    return symbol;
}
