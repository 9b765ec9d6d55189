/* Hosts that were built with a sanitizer. */
#ifndef WRITER_PRELOAD_ALLOCATORS_SANITIZERS_H
#define WRITER_PRELOAD_ALLOCATORS_SANITIZERS_H

#include <stdbool.h>

/* Whether the host has a sanitizer that replaces malloc. If so, our own calls go past it to the
 * C library from here on: it sees neither our stores nor our atomics, and would report what our
 * calls read as uninitialized, or as a race. */
bool sanitizer_bypass(void);

#endif
