#include "analyzer/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_checked(void *block)
{
    if (block == NULL) {
        fputs("passtrace: out of memory\n", stderr);
        exit(2);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count > 0 ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return memory_checked(reallocarray(block, count > 0 ? count : 1, size));
}

char *memory_copy_text(const char *text, size_t size)
{
    char *copy = memory_zeroed(size + 1, 1);
    if (size > 0)
        memcpy(copy, text, size);
    return copy;
}

char *memory_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(size < 0 ? NULL : text);
}

char *memory_hex(const void *bytes, size_t size)
{
    char *text = memory_zeroed(size + 1, 2);
    for (size_t index = 0; index < size; index++)
        snprintf(text + 2 * index, sizeof "00", "%02x", ((const unsigned char *)bytes)[index]);
    return text;
}
