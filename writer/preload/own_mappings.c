#include "writer/preload/own_mappings.h"

#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

void *kernel_mmap(void *address, size_t size, int protection, int flags, int descriptor,
                  off_t offset)
{
    return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)descriptor,
                           offset);
}

void *kernel_mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = (flags & MREMAP_WITH_TARGET) != 0 ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return (void *)syscall(SYS_mremap, address, old_size, size, (long)flags, target);
}

int kernel_munmap(void *address, size_t size)
{
    return (int)syscall(SYS_munmap, address, size);
}

int kernel_mprotect(void *address, size_t size, int protection)
{
    return (int)syscall(SYS_mprotect, address, size, (long)protection);
}
