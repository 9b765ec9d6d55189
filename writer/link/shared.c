/* What is particular to the shared and the preload library, which are never unloaded. */
#include "writer/library/api.h"
#include "writer/library/lifecycle.h"

#include <stdlib.h>

#pragma weak on_exit /* musl has none */

/* The dynamic linker sends calls to a preloaded copy by itself. */
const struct api *forward_api(void)
{
    return NULL;
}

static void finish(int status, void *unused)
{
    (void)unused;
    lifecycle_exit(status & 0xFF);
}

/* A handler added during exit runs after every library's destructors, which may record too. */
__attribute__((destructor)) static void finish_last(void)
{
    if (on_exit == NULL || on_exit(finish, NULL) != 0)
        lifecycle_exit(-1);
}
