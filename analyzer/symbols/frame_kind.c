#include "analyzer/symbols/frame_kind.h"

#include "analyzer/base/array.h"
#include "analyzer/base/text/ascii.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Each list ends with NULL. */
static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* Skips the return type of a C++ template: "void std::f<int>(int)" is std's, and
 * "std::string f<int>(int)" is not. */
static const char *without_return_type(const char *function)
{
    const char *name = function;
    size_t depth = 0;
    for (const char *at = function; *at; at++) {
        if (!depth && starts_with(at, "operator") && !ISIDNUM(at[8]) &&
            (at == function || !ISIDNUM(at[-1])))
            break;
        if (!depth && *at == '(' && at > name && at[-1] != ':')
            break;
        if (strchr("<([{", *at))
            depth++;
        else if (depth && strchr(">)]}", *at))
            depth--;
        else if (!depth && *at == ' ')
            name = at + 1;
    }
    return name;
}

/* Also skips the bracket of Rust's "<Type as Trait>::method", which belongs to the type. */
static const char *qualified_name(const char *function)
{
    return *function == '<' ? function + 1 : without_return_type(function);
}

static bool is_c_allocator(const char *name)
{
    static const char *const prefixes[] = {"__libc_", "__GI___libc_", "je_",  "_rjem_",
                                           "tc_",     "mi_",          "_int_"};
    static const char *const names[] = {
        "malloc",  "calloc",  "realloc",       "reallocarray",   "memalign",     "valloc",
        "pvalloc", "mallocx", "aligned_alloc", "posix_memalign", "rallocx",      "strdup",
        "strndup", "wcsdup",  "__strdup",      "__strndup",      "__GI___strdup"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool frame_is_allocator(const char *function)
{
    static const char *const prefixes[] = {"operator new(",
                                           "operator new[]",
                                           "operator new []",
                                           "std::allocator<",
                                           "std::allocator_traits<",
                                           "std::__new_allocator<",
                                           "__gnu_cxx::new_allocator<",
                                           "__gnu_cxx::__alloc_traits<",
                                           "std::__1::allocator<",
                                           "std::__1::allocator_traits<",
                                           "std::__1::__libcpp_allocate",
                                           "std::__1::__libcpp_operator_new",
                                           "std::__1::__allocate_at_least",
                                           "__cxa_allocate_exception",
                                           "__rust_alloc",
                                           "__rust_realloc",
                                           "__rdl_",
                                           "__rg_",
                                           "__rustc::__rust_alloc",
                                           "__rustc::__rust_realloc",
                                           "__rustc::__rdl_",
                                           "alloc::alloc::",
                                           "alloc::raw_vec::",
                                           "std::alloc::",
                                           "std::sys::alloc::",
                                           "std::sys::unix::alloc::",
                                           "std::sys::pal::unix::alloc::",
                                           "core::alloc::",
                                           NULL};
    const char *name = qualified_name(function);
    return is_c_allocator(name) || starts_with_any(name, prefixes) ||
           strcmp(name, "operator new") == 0 ||
           (*function == '<' && strstr(name, " as core::alloc::global::GlobalAlloc>::"));
}

bool frame_is_standard(const char *function, const char *module_path, const char *file)
{
    static const char *const namespaces[] = {
        "std::", "__gnu_cxx::", "__cxxabiv1::", "__cxa_", "__libc_",
        "core::", "alloc::", "hashbrown::", "__rustc::", "Stdlib.", "Camlinternal", "Std_exit.",
        "caml_", "Passtrace.",
        /* C++ symbols that are too long to demangle */
        "_ZSt", "_ZNSt", "_ZNKSt", NULL};
    static const char *const libraries[] = {
        "libc.so", "libc-2.",      "libm.so",   "libpthread.so", "libdl.so",    "ld-linux",
        "ld-musl", "libstdc++.so", "libc++.so", "libc++abi.so",  "libgcc_s.so", "libstd-",
        NULL};
    const char *name = qualified_name(function);
    /* Rust's "<T as alloc::string::ToString>::to_string" and "<[u8]>::to_vec" have no crate. */
    const char *trait = *function == '<' ? strstr(name, " as ") : NULL;
    if (trait && !memmem(name, (size_t)(trait - name), "::", 2))
        name = trait + strlen(" as ");
    return starts_with_any(name, namespaces) ||
           (module_path && starts_with_any(basename(module_path), libraries)) ||
           (file && (starts_with(file, "/rustc/") || strstr(file, "/include/c++/")));
}
