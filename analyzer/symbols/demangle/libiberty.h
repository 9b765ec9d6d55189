/* libiberty's demanglers of C++ and Rust, within bounds of time and size. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_LIBIBERTY_H
#define ANALYZER_SYMBOLS_DEMANGLE_LIBIBERTY_H

#include "analyzer/symbols/demangle/bounds.h"

#include <stdbool.h>

/* The name, to be freed; or NULL, and then `is_too_costly` tells whether a bound was reached. C++
 * beyond 1,024 bytes is read only if the process `may_crash`, since it can overflow the stack. */
char *libiberty_demangle(const char *symbol, enum name_detail detail, bool may_crash,
                         bool *is_too_costly);

#endif
