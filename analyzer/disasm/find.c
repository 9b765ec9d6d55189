#include "analyzer/disasm/find.h"

#include "analyzer/symbols/demangle/demangle.h"

#include <string.h>

enum closeness {
    MATCH_NONE,
    MATCH_ENDING,
    MATCH_NAME,
    MATCH_SYMBOL,
};

static enum closeness name_closeness(const char *name, const char *wanted)
{
    const size_t size = strlen(name);
    const size_t wanted_size = strlen(wanted);
    if (size < wanted_size || strcmp(name + size - wanted_size, wanted) != 0)
        return MATCH_NONE;
    if (size == wanted_size)
        return MATCH_NAME;
    return strchr(":. ", name[size - wanted_size - 1]) ? MATCH_ENDING : MATCH_NONE;
}

/* Drops template arguments and ABI tags. The bracket that opens a Rust name holds its type. */
static void drop_arguments(char *name)
{
    char *out = name;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' || *at == '[')
            depth += at > name;
        else if (*at == '>' || *at == ']')
            depth -= depth > 0;
        else if (!depth)
            *out++ = *at;
    }
    *out = 0;
}

static enum closeness closer(enum closeness a, enum closeness b)
{
    return a > b ? a : b;
}

static enum closeness closeness(const char *symbol, const char *wanted)
{
    if (strcmp(symbol, wanted) == 0)
        return MATCH_SYMBOL;
    if (name_closeness(symbol, "cold") == MATCH_ENDING)
        return MATCH_NONE;
    char *name = demangle_function(symbol, strchr(wanted, '(') ? NAME_FULL : NAME_BARE);
    enum closeness best = name_closeness(name, wanted);
    if (*symbol == '_' && !strstr(name, "operator")) {
        drop_arguments(name);
        best = closer(best, name_closeness(name, wanted));
    }
    free(name);
    return best;
}

function_list disasm_find(struct resolver_module *module, const char *wanted)
{
    function_list found = {0};
    char *end = NULL;
    const uint64_t address = strncmp(wanted, "0x", 2) == 0 ? strtoull(wanted, &end, 16) : 0;
    const struct function_symbols all = module_functions(module);
    enum closeness best = MATCH_ENDING;
    for (size_t i = 0; i < all.count && *wanted; i++) {
        const struct function_symbol *function = &all.items[i];
        const bool covers = end && !*end && address - function->file_address < function->size;
        const enum closeness match = covers ? MATCH_SYMBOL : closeness(function->symbol, wanted);
        if (match > best) {
            best = match;
            found.count = 0;
        }
        if (match == best && (!found.count || (*ARRAY_LAST(&found))->address != function->address))
            ARRAY_PUSH(&found, function);
    }
    return found;
}

const struct function_symbol *disasm_cold_part(struct resolver_module *module,
                                               const struct function_symbol *function)
{
    const struct function_symbols all = module_functions(module);
    const size_t size = strlen(function->symbol);
    const struct function_symbol *cold = NULL;
    for (size_t i = 0; i < all.count; i++) {
        if (strncmp(all.items[i].symbol, function->symbol, size) != 0 ||
            strcmp(all.items[i].symbol + size, ".cold") != 0)
            continue;
        if (cold)
            return NULL; /* of static functions with one name: the symbol does not say whose */
        cold = &all.items[i];
    }
    return cold;
}
