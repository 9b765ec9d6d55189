/* Asks lib/passtrace/demangler, a process that is started at the first symbol that needs it.
 *
 * Its demanglers recurse and allocate without bound, so a hostile symbol may kill it, which costs
 * only that name. It also keeps C++'s runtime out of the commands. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_OUTSIDE_H
#define ANALYZER_SYMBOLS_DEMANGLE_OUTSIDE_H

#include "analyzer/symbols/demangle/bounds.h"

/* A question is one of these bytes, a symbol and a zero. The answer is its name, or nothing, and a
 * zero. */
enum {
    ASK_FULL = 'f',
    ASK_BARE = 'b',
};

/* The name, to be freed; or NULL. */
char *outside_demangle(const char *symbol, enum name_detail detail);

#endif
