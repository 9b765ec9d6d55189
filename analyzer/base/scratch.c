#include "analyzer/base/scratch.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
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

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void scratch_remove_tree(const char *directory)
{
    const int most_descriptors = 8;
    nftw(directory, remove_entry, most_descriptors, FTW_DEPTH | FTW_PHYS);
}
