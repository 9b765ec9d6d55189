/* Tells which compiler this process is, if any, and starts its passes. */
#include "writer/preload/compilers/compiler.h"

#include "writer/core/notices.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS_OF(name) &(name),
static const struct compiler *const compilers[] = {EACH_COMPILER(ADDRESS_OF)};

static void start_passes(int argument_count, char **arguments)
{
    char path[PATH_MAX] = "";
    const bool has_path = readlink("/proc/self/exe", path, sizeof path - 1) > 0;
    const struct compiler_run run = {basename(has_path ? path : arguments[0]), argument_count,
                                     arguments};
    for (size_t i = 0; i < sizeof compilers / sizeof compilers[0]; i++) {
        if (compilers[i]->recognizes(&run) && !compilers[i]->start(&run))
            notices_tell(NOTICE_NO_PASSES, NULL, 0, 0);
    }
}

/* Only glibc gives a constructor the arguments, and only under glibc is there a recording. */
__attribute__((constructor)) static void dispatch(int argument_count, char **arguments)
{
    const char *setting = secure_getenv("PASSTRACE_PASSES");
    if (setting == NULL || *setting == '\0' || strcmp(setting, "0") == 0)
        return;
    preload_start();
    if (current_generation() == 0 || argument_count < 1)
        return;
    const int saved_errno = errno;
    inside_writer = true;
    start_passes(argument_count, arguments);
    inside_writer = false;
    errno = saved_errno;
}
