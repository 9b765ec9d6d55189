/* LLVM's demanglers, for Microsoft's symbols and for the C++20 that libiberty does not read. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_PROGRAM_LLVM_H
#define ANALYZER_SYMBOLS_DEMANGLE_PROGRAM_LLVM_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The name, to be freed; or NULL, as always in a build without LLVM. */
char *llvm_demangle(const char *symbol, bool with_parameters);

#ifdef __cplusplus
}
#endif

#endif
