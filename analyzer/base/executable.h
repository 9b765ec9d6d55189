/* The installed tree names no absolute path, so its files are found from the running program. */
#ifndef ANALYZER_BASE_EXECUTABLE_H
#define ANALYZER_BASE_EXECUTABLE_H

#include "format/error.h"

/* `relative` joined to the directory of the running executable, such as
 * "../lib/passtrace/libpasstrace-preload.so". The caller frees it. NULL on error. */
char *path_beside_executable(const char *relative, struct error *error);

#endif
