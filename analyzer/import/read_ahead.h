/* Parses the next few small files on the other cores, while one goes into the sink. */
#ifndef ANALYZER_IMPORT_READ_AHEAD_H
#define ANALYZER_IMPORT_READ_AHEAD_H

#include "analyzer/import/plan.h"

struct read_ahead;

struct read_ahead *read_ahead_create(const struct plan *plan);

/* Of the source at that index, whose format has `parse`. Indexes must rise. */
struct parsed_input *read_ahead_take(struct read_ahead *ahead, size_t index,
                                     const struct read_progress *progress);

void read_ahead_free(struct read_ahead *ahead);

#endif
