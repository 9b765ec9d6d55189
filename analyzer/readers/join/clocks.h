/* Brings a profile's times onto the clock of a recording. */
#ifndef ANALYZER_READERS_JOIN_CLOCKS_H
#define ANALYZER_READERS_JOIN_CLOCKS_H

#include "analyzer/readers/format.h"
#include "format/read/reader.h"

/* These stop short of SINK_UNKNOWN and INT64_MAX, which are no times. */
int64_t clocks_add(int64_t time, int64_t shift);
int64_t clocks_subtract(int64_t time, int64_t other);

/* What to add to each time of the profile. */
int64_t clocks_shift(const struct trace_process *process, const struct profile_subject *subject);

#endif
