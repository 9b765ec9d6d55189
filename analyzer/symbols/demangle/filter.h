/* Replaces the symbols in any text by their source names, and keeps every other byte. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_FILTER_H
#define ANALYZER_SYMBOLS_DEMANGLE_FILTER_H

#include "analyzer/symbols/resolver.h"

#include <stdio.h>

struct symbol_filter;

/* With a module, its functions get their file and line. */
struct symbol_filter *filter_new(struct resolver_module *module, FILE *out);
void filter_free(struct symbol_filter *filter);

/* The text may be cut anywhere. What could be the start of a symbol is held back. */
void filter_write(struct symbol_filter *filter, const char *text, size_t size);
void filter_end_text(struct symbol_filter *filter);

#endif
