#include "analyzer/base/executable.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

char *path_beside_executable(const char *relative, struct error *error)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable)) {
        error_set(error, "/proc/self/exe: cannot find this program's directory: %s",
                  strerror(errno));
        return NULL;
    }
    const int directory_size = (int)(strrchr(executable, '/') - executable);
    return memory_format("%.*s/%s", directory_size, executable, relative);
}
