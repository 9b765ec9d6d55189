/* What every fuzzer needs: libFuzzer's entry point, and its input as a file. */
#ifndef TESTS_FUZZ_FUZZER_H
#define TESTS_FUZZ_FUZZER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory, which holds the bytes until the next call. */
static inline const char *file_with(const void *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    if (pwrite(descriptor, bytes, size, 0) != (ssize_t)size ||
        ftruncate(descriptor, (off_t)size) != 0)
        abort();
    return path;
}

#endif
