/* Opens a path that another user may have chosen, or may control. */
#ifndef ANALYZER_BASE_REGULAR_FILE_H
#define ANALYZER_BASE_REGULAR_FILE_H

#include "format/error.h"

/* A descriptor to read, or -1. A pipe or a device is never opened. `flags` is 0 or O_NOFOLLOW. */
int regular_file_open(const char *path, int flags, struct error *error);

/* A path of the very file that is open as `descriptor`, to be freed. */
char *descriptor_path(int descriptor);

#endif
