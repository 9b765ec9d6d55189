/* Stands for llvm.cpp where mk/demangler.mk finds no LLVM. */
#include "analyzer/symbols/demangle/program/llvm.h"

#include <stddef.h>

char *llvm_demangle(const char *symbol, bool with_parameters)
{
    (void)symbol;
    (void)with_parameters;
    return NULL;
}
