/* Opens a path that another user may have chosen, or may control. */
#ifndef ANALYZER_BASE_REGULAR_FILE_H
#define ANALYZER_BASE_REGULAR_FILE_H

#include "format/error.h"

#include <sys/stat.h>

/* A descriptor to read, or -1. A pipe or a device is never opened. `flags` is 0 or O_NOFOLLOW. */
int regular_file_open(const char *path, int flags, struct error *error);

/* A path of the very file that is open as `descriptor`, to be freed. */
char *descriptor_path(int descriptor);

/* Whether two looks found one file, which was not written to between them. */
bool regular_file_is_unchanged(const struct stat *a, const struct stat *b);

#endif
