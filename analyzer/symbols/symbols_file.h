/* The names saved in a directory of traces (spec/symbols.md). */
#ifndef ANALYZER_SYMBOLS_SYMBOLS_FILE_H
#define ANALYZER_SYMBOLS_SYMBOLS_FILE_H

#include "analyzer/symbols/symbols.h"

#define SYMBOLS_FILE_NAME "passtrace.symbols"

/* Tells the file, of any version, by its first bytes. */
bool symbols_file_sniff(const void *start, size_t size);

/* Makes a directory the current one, and adds its saved names, if it has any. False, once, if they
 * cannot all be read; those before the error are kept. */
bool symbols_enter(struct symbols *symbols, const char *directory, struct error *error);

/* Replaces the file, whole or not at all. With no names to save, writes nothing. */
bool symbols_file_write(const struct symbols *symbols, const char *directory, struct error *error);

/* Leaves a file of that name that is something else. */
bool symbols_file_remove(const char *directory, struct error *error);

#endif
