/* Linker symbols of C++, Rust and OCaml as their source names. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_H
#define ANALYZER_SYMBOLS_DEMANGLE_H

enum {
    DEMANGLE_MAX_SYMBOL = 16 * 1024, /* bytes; a longer symbol stays as it is */
    DEMANGLE_MAX_NAME = 64 * 1024,   /* as does one whose name would be longer than this */
};

/* The source name, to be freed: "ns::f(int)", "crate::f", "Shapes.area". NULL if the symbol is not
 * a mangled one. Hashes and stamps are dropped, so that names agree between builds. */
char *demangle(const char *symbol);

/* The same without parameters or return type: "ns::f". */
char *demangle_bare(const char *symbol);

#endif
