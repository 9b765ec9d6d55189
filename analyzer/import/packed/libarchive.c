#include "analyzer/import/packed/libarchive.h"

#include <dlfcn.h>
#include <string.h>

struct libarchive libarchive;

static bool find(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);
    memcpy(pointer, (const void *)&function, sizeof function);
    return function != NULL;
}

#define AND_FIND(name) &&find(library, "archive_" #name, (void *)&libarchive.name)

bool libarchive_load(struct error *error)
{
    static bool is_loaded;
    if (is_loaded)
        return true;
    void *library = dlopen("libarchive.so.13", RTLD_LAZY);
    is_loaded = library != NULL EACH_LIBARCHIVE_FUNCTION(AND_FIND);
    return is_loaded || error_set(error, "unpacking it needs libarchive: %s", dlerror());
}
