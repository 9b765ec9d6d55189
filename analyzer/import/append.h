/* `import --append`: a copy of the database gets the new runs, and then takes its name. */
#ifndef ANALYZER_IMPORT_APPEND_H
#define ANALYZER_IMPORT_APPEND_H

#include "analyzer/db/draft.h"
#include "analyzer/import/assemble.h"

/* `wanted` is what a plain import would assemble in the draft. Publishes it if anything is new. */
bool append_runs(struct draft *draft, const struct assembly *wanted, struct error *error);

#endif
