/* The functions in a module's symbol table, for those who start from a name. */
#ifndef ANALYZER_SYMBOLS_FUNCTIONS_H
#define ANALYZER_SYMBOLS_FUNCTIONS_H

#include "analyzer/symbols/resolver.h"

struct function_symbol {
    const char *symbol; /* without a version */
    uint64_t address;   /* for resolver_frames(); an unlinked object's sections are laid in a row */
    uint64_t size;
    const char *section;   /* NULL unless the module is an unlinked object */
    uint64_t file_address; /* as nm and objdump show it */
};

struct function_symbols {
    const struct function_symbol *items;
    size_t count;
};

struct function_symbols module_functions(struct resolver_module *module);

/* NULL if no function covers the address. Of several names for it, the most public. */
const struct function_symbol *module_function_at(struct resolver_module *module, uint64_t address);

/* The line at which a function starts, leaving aside what is inlined there. */
struct source_frame module_function_start(struct resolver_module *module,
                                          const struct function_symbol *function);

const char *module_path(const struct resolver_module *module);

/* That of the file in use, in lower-case hex; "" if it has none. */
const char *module_build_id(struct resolver_module *module);

#endif
