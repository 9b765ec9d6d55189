/* What is known of a library's code is forgotten as it is unloaded. */
#include "writer/preload/preload.h"

#include "writer/core/definitions.h"
#include "writer/unwind/code_cache.h"
#include "writer/unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

static void forget(uint64_t first, uint64_t last)
{
    const int saved_errno = errno;
    if (!definitions_lock())
        return;
    modules_forget(first, last, code_cache_forget);
    definitions_unlock();
    errno = saved_errno;
}

static int take_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

static uint64_t load_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(take_load_count, &count);
    return count;
}

DECLARE_NEXT(dlclose);

HOOK int dlclose(void *library)
{
    const uint64_t loads = load_count();
    const int result = NEXT(dlclose)(library);
    forget(0, 0);
    /* What another thread loaded meanwhile may look just like what it replaced. */
    if (load_count() != loads)
        forget(0, UINT64_MAX);
    return result;
}

HOOK void __cxa_finalize(void *library);
DECLARE_NEXT(__cxa_finalize);

/* A library calls this as it is unloaded, also when libc does that by itself, as for iconv. */
void __cxa_finalize(void *library)
{
    NEXT(__cxa_finalize)(library);
    /* Every program comes here as it ends, most of them with nothing to forget. */
    if (atomic_load(&code_table) != NULL)
        forget((uintptr_t)library, (uintptr_t)library);
}
