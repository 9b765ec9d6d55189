/* Finds the file that best describes a module: the binary itself, or its debug file. */
#ifndef ANALYZER_SYMBOLS_LOCATE_H
#define ANALYZER_SYMBOLS_LOCATE_H

#include "analyzer/symbols/resolver.h"
#include "format/error.h"

/* A descriptor of that file, or -1. `build_id` is "" if any build will do. */
int locate_module(const char *path, const char *build_id, const struct resolver_options *options,
                  struct error *error);

/* The build id of an open ELF file in lower-case hex, or "", to be freed. */
char *locate_build_id(int descriptor);

#endif
