/* Writes out what one packed file holds. */
#ifndef ANALYZER_IMPORT_PACKED_EXTRACT_H
#define ANALYZER_IMPORT_PACKED_EXTRACT_H

#include "analyzer/import/packed/budget.h"
#include "analyzer/import/packed/packing.h"

/* Makes `target`: a directory of an archive's members, or the file that was compressed. On failure
 * nothing is left of it, and the error is the cause without the file's name. */
bool extract(const char *path, enum packing packing, const char *target, struct budget *budget,
             struct error *error);

#endif
