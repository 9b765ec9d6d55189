/* Allocation for the tools. Without memory they print one line and exit with status 2. */
#ifndef ANALYZER_BASE_MEMORY_H
#define ANALYZER_BASE_MEMORY_H

#include <stddef.h>

/* For what another allocating function returned. */
void *memory_checked(void *block) __attribute__((returns_nonnull));

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* Terminated copies, to be freed with free(). */
char *memory_copy_text(const char *text, size_t size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Two lower-case digits for each byte. The caller frees it. */
char *memory_hex(const void *bytes, size_t size);

#endif
