/* A recording's triggered snapshots. */
#ifndef ANALYZER_READERS_NATIVE_SNAPSHOTS_H
#define ANALYZER_READERS_NATIVE_SNAPSHOTS_H

#include "analyzer/sink/sink.h"
#include "format/read/reader.h"

void native_feed_snapshots(struct sink *sink, const struct trace_process *process, uint32_t upid);

#endif
