/* Another recording in our directory: what its files say of it, and its removal. Only files that
 * are ours, and are that recording's by their content, are ever removed. */
#ifndef WRITER_DRAIN_OLD_TRACE_H
#define WRITER_DRAIN_OLD_TRACE_H

#include <limits.h>
#include <stdint.h>

enum old_trace_state {
    OLD_TRACE_KEPT, /* no trace, a snapshot, another user's, or being written */
    OLD_TRACE_DIED,
    OLD_TRACE_ENDED,
};

enum old_trace_state old_trace_inspect(int directory, const char *name);

/* Returns the bytes that it freed. */
uint64_t old_trace_remove(int directory, const char *name);

#endif
