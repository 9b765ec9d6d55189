#include "analyzer/symbols/warm_up.h"

#include "analyzer/support/memory.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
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
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const void *bytes = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size > 0) {
        char *build_id = memory_hex(bytes, (size_t)size);
        resolver_frames(resolver_module(resolver, library.dli_fname, build_id),
                        (uintptr_t)function - (uintptr_t)library.dli_fbase);
        free(build_id);
    }
    elf_end(elf);
    close(file);
}
