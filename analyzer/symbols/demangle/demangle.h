/* Linker symbols of C++, Rust and OCaml as their source names. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_DEMANGLE_H
#define ANALYZER_SYMBOLS_DEMANGLE_DEMANGLE_H

enum {
    DEMANGLE_MAX_SYMBOL = 16 * 1024, /* bytes; a longer one stays, as does C++ beyond 1,024 */
    DEMANGLE_MAX_NAME = 64 * 1024,   /* as does one whose name would be longer than this */
};

/* The source name, to be freed: "ns::f(int)", "crate::f", "Shapes.area". NULL if the symbol is not
 * a mangled one. Hashes and stamps are dropped, so that names agree between builds. */
char *demangle(const char *symbol);

enum name_detail {
    NAME_FULL,
    NAME_BARE, /* without parameters or return type: "ns::f" */
};

/* The source function that a symbol of any language is code of, to be freed: "f" for "f.cold" and
 * "f.isra.0" too. Never NULL. */
char *demangle_function(const char *symbol, enum name_detail detail);

#endif
