#include "analyzer/symbols/demangle/program/llvm.h"

#include <cstdlib>
#include <cstring>
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>

namespace
{

char *itanium(const char *symbol, [[maybe_unused]] bool with_parameters)
{
#if LLVM_VERSION_MAJOR >= 18
    return llvm::itaniumDemangle(symbol, with_parameters);
#elif LLVM_VERSION_MAJOR == 17
    return llvm::itaniumDemangle(symbol);
#else
    return llvm::itaniumDemangle(symbol, nullptr, nullptr, nullptr);
#endif
}

char *microsoft(const char *symbol)
{
    size_t read = 0;
#if LLVM_VERSION_MAJOR >= 17
    char *name = llvm::microsoftDemangle(symbol, &read, nullptr);
#else
    char *name = llvm::microsoftDemangle(symbol, &read, nullptr, nullptr, nullptr);
#endif
    /* It would drop what follows a symbol. */
    if (read == strlen(symbol))
        return name;
    free(name);
    return nullptr;
}

} // namespace

char *llvm_demangle(const char *symbol, bool with_parameters)
{
    return *symbol == '?' ? microsoft(symbol) : itanium(symbol, with_parameters);
}
