/* What a load says through its options' `warn`. */
#ifndef ANALYZER_IMPORT_WARNINGS_H
#define ANALYZER_IMPORT_WARNINGS_H

#include "analyzer/import/load.h"

void load_warn(const struct load_options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Up to three lines for each kind of diagnostic, and one for the rest.
 * False instead if every row of a run was left out. */
bool warn_of_diagnostics(sqlite3 *db, const struct load_options *options, struct error *error);

/* The same of a finished database; false too if it cannot be read. */
bool warn_of_file(int descriptor, const char *name, const struct load_options *options,
                  struct error *error);

/* Under `2>&-` a database would become descriptor 2, and warnings would be written into it. */
void occupy_standard_descriptors(void);

#endif
