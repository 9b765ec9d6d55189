#include "analyzer/base/scratch.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *scratch_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    if (chosen != NULL && chosen[0] != '\0')
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int scratch_open(struct error *error)
{
    char *path = memory_format("%s/passtrace-XXXXXX", scratch_directory());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    else
        error_set(error, "%s: cannot create a temporary file: %s; set TMPDIR", scratch_directory(),
                  strerror(errno));
    free(path);
    return descriptor;
}
