/* Finds functions by the names that people know them by. */
#ifndef ANALYZER_DISASM_FIND_H
#define ANALYZER_DISASM_FIND_H

#include "analyzer/base/array.h"
#include "analyzer/symbols/functions.h"

typedef ARRAY(const struct function_symbol *) function_list;

/* `wanted` is a symbol, a source name with or without its parameters, template arguments and
 * qualifiers, or "0x" and an address. Gives the closest matches, for ARRAY_FREE(). */
function_list disasm_find(struct resolver_module *module, const char *wanted);

/* The rarely run piece that the compiler split from a function, or NULL. */
const struct function_symbol *disasm_cold_part(struct resolver_module *module,
                                               const struct function_symbol *function);

#endif
