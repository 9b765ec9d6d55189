#ifndef ANALYZER_BASE_SCRATCH_H
#define ANALYZER_BASE_SCRATCH_H

#include "format/error.h"

/* $TMPDIR, else /var/tmp: these files can be large, and /tmp is often memory. */
const char *scratch_directory(void);

/* The descriptor of an empty file there that has no name, or -1. */
int scratch_open(struct error *error);

/* Removes a directory that we made, with all that is in it. Follows no link. */
void scratch_remove_tree(const char *directory);

#endif
