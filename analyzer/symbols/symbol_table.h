/* A module's functions, as the linker knows them. A zeroed table is empty. */
#ifndef ANALYZER_SYMBOLS_SYMBOL_TABLE_H
#define ANALYZER_SYMBOLS_SYMBOL_TABLE_H

#include "analyzer/base/intern.h"
#include "analyzer/symbols/functions.h"
#include "analyzer/symbols/ranges.h"

#include <elfutils/libdwfl.h>

struct symbol_table {
    ARRAY(struct function_symbol) functions; /* by address */
    range_set code;                          /* to functions, from 1 */
    bool is_ocaml;
};

/* Its symbols point into the image, or into `texts`. */
void symbol_table_read(struct symbol_table *table, Dwfl_Module *image, struct intern_table *texts);
void symbol_table_free(struct symbol_table *table);

/* See module_function_at(). */
const struct function_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

#endif
