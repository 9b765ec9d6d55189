/* The files of one recording, found by name and confirmed by content. */
#ifndef FORMAT_READ_COMPANIONS_H
#define FORMAT_READ_COMPANIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Opens without waiting, even if the path names a pipe. */
int open_for_reading(const char *path);

/* The trace that `path` belongs to: itself, unless it is a ring file. To be freed. */
char *trace_path_of(const char *path);

/* The id in the file's first header, unchecked. False if the file does not start with one. */
bool peek_recording_id(const char *path, uint64_t *id);

#endif
