/* Tells by content which inputs a database has already (spec/runs.md). */
#ifndef ANALYZER_IMPORT_FINGERPRINT_H
#define ANALYZER_IMPORT_FINGERPRINT_H

#include "analyzer/db/sequence.h"
#include "analyzer/import/plan.h"

/* Gives each source that has no identity a checksum as one, and its size for its events. False if
 * cancelled. */
bool fingerprints_take(struct plan *plan, const struct load_options *options, struct error *error);

/* Adds to `fresh` the sources that the sequence's database lacks, and warns of the others. */
void fingerprints_sift(struct sequence *sequence, const struct plan *plan, struct plan *fresh,
                       const struct load_options *options);

/* Of the first `size` bytes; 0 if they cannot be read, which the reader will then report. */
uint64_t file_checksum(const char *path, uint64_t size, const struct load_options *options);

#endif
