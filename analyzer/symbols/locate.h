/* Finds the file that best describes a module: the binary itself, or its debug file. */
#ifndef ANALYZER_SYMBOLS_LOCATE_H
#define ANALYZER_SYMBOLS_LOCATE_H

#include "analyzer/symbols/resolver.h"
#include "format/error.h"

#include <sys/types.h>

/* A descriptor of that file, or -1. `build_id` is "" if any build will do. */
int locate_module(const char *path, const char *build_id, const struct resolver_options *options,
                  struct error *error);

/* Likewise for the file into which dwz moved what several binaries share. `link` names it, perhaps
 * from `directory`, which ends with a slash; `id` is its build id as bytes. */
int locate_shared_dwarf(const char *directory, const char *link, const void *id, ssize_t id_size,
                        const struct resolver_options *options, struct error *error);

/* The build id of an open ELF file in lower-case hex, or "", to be freed. */
char *locate_build_id(int descriptor);

#endif
