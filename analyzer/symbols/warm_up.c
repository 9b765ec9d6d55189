#include "analyzer/symbols/warm_up.h"

#include "analyzer/symbols/locate.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <unistd.h>

void resolver_warm_up(struct resolver *resolver)
{
    const void *function = (const void *)gnu_get_libc_version;
    Dl_info library;
    const int file =
        dladdr(function, &library) ? open(library.dli_fname, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    char *build_id = locate_build_id(file);
    close(file);
    resolver_frames(resolver_module(resolver, library.dli_fname, build_id),
                    (uintptr_t)function - (uintptr_t)library.dli_fbase);
    free(build_id);
}
