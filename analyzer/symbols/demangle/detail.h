/* The symbols in a span's detail. LLVM writes a function as its symbol, a cycle of calls as
 * "(SYMBOL, SYMBOL)" and a loop as "loop %3 in function SYMBOL". */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_DETAIL_H
#define ANALYZER_SYMBOLS_DEMANGLE_DETAIL_H

#include <stdbool.h>
#include <stddef.h>

/* A quick test, which most details fail. */
bool detail_may_have_symbol(const char *detail, size_t size);

/* The detail with names for its symbols, to be freed. NULL if it has none, or names a file. */
char *demangle_detail(const char *detail);

#endif
