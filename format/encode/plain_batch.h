/* A plain run's events 32 at a time, on processors with AVX2. */
#ifndef FORMAT_ENCODE_PLAIN_BATCH_H
#define FORMAT_ENCODE_PLAIN_BATCH_H

#include "format/encode/plain_run.h"

enum {
    PLAIN_BATCH = 32,
    PREFETCHED_WORDS = 128, /* ahead, since the words are in another core's cache */
};

/* Goes on from `from`, which is not the run's first event, and stays below `to`. It takes a batch
 * whole or not at all, and none that would lower the lowest depth. Returns where it stopped. */
uint64_t plain_batches_take(struct plain_run *run, const struct plain_ops *known, uint64_t from,
                            uint64_t to);

#endif
