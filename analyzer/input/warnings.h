/* What a load says through its options' `warn`. */
#ifndef ANALYZER_INPUT_WARNINGS_H
#define ANALYZER_INPUT_WARNINGS_H

#include "analyzer/input/load.h"

void load_warn(const struct load_options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Up to three lines for each kind of diagnostic after the first `known`, and one for the rest. */
void warn_of_diagnostics(sqlite3 *db, int64_t known, const struct load_options *options);

/* Under `2>&-` a database would become descriptor 2, and warnings would be written into it. */
void occupy_standard_descriptors(void);

#endif
