#include "analyzer/symbols/demangle/demangle.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/symbols/demangle/libiberty.h"
#include "analyzer/symbols/demangle/ocaml_name.h"
#include "analyzer/symbols/demangle/outside.h"
#include "analyzer/symbols/demangle/oxcaml_name.h"

#include <ctype.h>
#include <string.h>

/* An older libiberty does not bound its recursion in Rust's symbols. */
enum {
    LONGEST_INSIDE = 16 * 1024
};

static bool has_prefix(const char *symbol, const char *prefix)
{
    return strncmp(symbol, prefix, strlen(prefix)) == 0;
}

static char *demangle_with(const char *symbol, enum name_detail detail)
{
    const size_t size = strnlen(symbol, DEMANGLE_MAX_SYMBOL + 1);
    if (size > DEMANGLE_MAX_SYMBOL)
        return NULL;
    /* Microsoft's. Those that begin with "??@" are only a hash. */
    if (*symbol == '?' && strchr(symbol, '@') != NULL && !has_prefix(symbol, "??@"))
        return outside_demangle(symbol, detail);
    if (has_prefix(symbol, OXCAML_PREFIX))
        return oxcaml_demangle(symbol);
    if (!has_prefix(symbol, "_Z") && !has_prefix(symbol, "_R"))
        return ocaml_demangle(symbol);
    if (size > LONGEST_INSIDE)
        return outside_demangle(symbol, detail);
    bool is_too_costly;
    char *name = libiberty_demangle(symbol, detail, false, &is_too_costly);
    return name != NULL || is_too_costly || symbol[1] != 'Z' ? name
                                                             : outside_demangle(symbol, detail);
}

char *demangle(const char *symbol)
{
    return demangle_with(symbol, NAME_FULL);
}

/* Where the suffix of a compiler's copy or piece of a function starts, else the symbol's end. */
static size_t original_size(const char *symbol)
{
    static const char *const suffixes[] = {".cold",  ".part.",     ".isra.",      ".constprop.",
                                           ".llvm.", ".lto_priv.", ".localalias", ".__uniq."};
    size_t size = strlen(symbol);
    if (ocaml_is_symbol(symbol, size))
        return size;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *found = memmem(symbol, size, suffixes[i], strlen(suffixes[i]));
        /* Go's main.coldStart and main.part.Read are no pieces of main. */
        if (found && strcmp(suffixes[i], ".llvm.") != 0 &&
            isalpha((unsigned char)found[strlen(suffixes[i])]))
            continue;
        if (found && found > symbol && found[-1] != '.') /* Rust's legacy ".." stands for "::" */
            size = (size_t)(found - symbol);
    }
    return size;
}

char *demangle_function(const char *symbol, enum name_detail detail)
{
    char *original = memory_copy_text(symbol, original_size(symbol));
    char *name = demangle_with(original, detail);
    if (!name)
        return original;
    free(original);
    return name;
}
