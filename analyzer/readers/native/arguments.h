/* The arguments of a trace's spans. */
#ifndef ANALYZER_READERS_NATIVE_ARGUMENTS_H
#define ANALYZER_READERS_NATIVE_ARGUMENTS_H

#include "analyzer/sink/sink.h"
#include "format/read/reader.h"

struct native_arguments {
    const struct trace_reader *reader;
    struct sink *sink;
    ARRAY(uint32_t) keys; /* the sink's names by the reader's; 0 until needed */
};

void native_feed_argument(struct native_arguments *arguments, struct sink_track *track,
                          const struct trace_event *event);

#endif
