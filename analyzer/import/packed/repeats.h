/* An archive often lies beside what was packed into it, or unpacked from it. */
#ifndef ANALYZER_IMPORT_PACKED_REPEATS_H
#define ANALYZER_IMPORT_PACKED_REPEATS_H

#include "analyzer/import/plan.h"

/* Drops each profile that came from an archive that was not named, if another source has the same
 * bytes; and a compressed copy beside its original. Recordings are told by their identity. */
void leave_out_packed_repeats(struct plan *plan, const struct load_options *options);

#endif
