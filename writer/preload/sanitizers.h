/* Hosts that were built with a sanitizer. */
#ifndef WRITER_PRELOAD_SANITIZERS_H
#define WRITER_PRELOAD_SANITIZERS_H

#include <stdbool.h>

/* Its runtime calls our hooks in the midst of its own work, so allocations are left to it. */
bool sanitizer_replaces_malloc(void);

#endif
