/* Finds the profiles that describe a recorded process, so that no time is counted twice. */
#ifndef ANALYZER_IMPORT_MATCH_H
#define ANALYZER_IMPORT_MATCH_H

#include "analyzer/import/plan.h"

/* Puts each profile that can be joined just after its recording. A recording takes one. Marks the
 * reports that cannot. */
void match_profiles(struct plan *plan);

#endif
