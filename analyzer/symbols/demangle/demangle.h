/* Linker symbols of C++ (Itanium's and Microsoft's), Rust and OCaml as their source names. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_DEMANGLE_H
#define ANALYZER_SYMBOLS_DEMANGLE_DEMANGLE_H

#include "analyzer/symbols/demangle/bounds.h"

/* The source name, to be freed: "ns::f(int)", "crate::f", "Shapes.area". NULL if the symbol is not
 * a mangled one. Hashes and stamps are dropped, so that names agree between builds. */
char *demangle(const char *symbol);

/* The source function that a symbol of any language is code of, to be freed: "f" for "f.cold" and
 * "f.isra.0" too. Never NULL. */
char *demangle_function(const char *symbol, enum name_detail detail);

#endif
