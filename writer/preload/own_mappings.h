/* Mappings straight from the kernel, which no hook sees. The preload library is linked with --wrap,
 * so every call of mmap, mremap, munmap or mprotect in the writer is a call of one of these. */
#ifndef WRITER_PRELOAD_OWN_MAPPINGS_H
#define WRITER_PRELOAD_OWN_MAPPINGS_H

#include <sys/mman.h>

__typeof__(mmap) kernel_mmap __asm__("__wrap_mmap");
__typeof__(mremap) kernel_mremap __asm__("__wrap_mremap");
__typeof__(munmap) kernel_munmap __asm__("__wrap_munmap");
__typeof__(mprotect) kernel_mprotect __asm__("__wrap_mprotect");

/* The flags with which mremap has a fifth argument. */
#define MREMAP_WITH_TARGET (MREMAP_FIXED | MREMAP_DONTUNMAP)

#endif
