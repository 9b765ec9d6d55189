/* `import --append`: the new runs become a database of their own, which one transaction then adds
 * to the target. If that is in use, a copy gets them instead, and takes its name. */
#ifndef ANALYZER_IMPORT_APPEND_H
#define ANALYZER_IMPORT_APPEND_H

#include "analyzer/db/draft.h"
#include "analyzer/import/assemble.h"

/* `wanted` is what a plain import would assemble in the draft. That is published only as a
 * new database, or as the copy. */
bool append_runs(struct draft *draft, const struct assembly *wanted, struct error *error);

#endif
