/* What is asked of every demangler, and what it may spend. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_BOUNDS_H
#define ANALYZER_SYMBOLS_DEMANGLE_BOUNDS_H

#include <stddef.h>

enum name_detail {
    NAME_FULL,
    NAME_BARE, /* without parameters or return type: "ns::f" */
};

/* A symbol beyond any of these stays as it is. */
enum {
    DEMANGLE_MAX_SYMBOL = 256 * 1024,
    DEMANGLE_MAX_CPU_US = 50 * 1000,
};

static inline size_t demangle_max_name(size_t symbol_size)
{
    return 16 * symbol_size + (64 << 10);
}

#endif
