/* The lines of `perf script`. Its -F can leave out any field, and names may have blanks. */
#ifndef ANALYZER_READERS_SAMPLED_PERF_LINE_H
#define ANALYZER_READERS_SAMPLED_PERF_LINE_H

#include "analyzer/sink/sink.h"

/* "COMMAND PID/TID [CPU] TIME: PERIOD EVENT: REST". What is missing is empty or SINK_UNKNOWN. */
struct perf_heading {
    const char *command;
    int64_t pid;
    int64_t tid;
    int64_t ts;
    int64_t period;
    const char *event;
    char *rest; /* a frame if there is no stack, or a tracepoint's fields */
};

/* "ADDRESS SYMBOL+OFFSET (MODULE)". What is missing or unknown is empty. */
struct perf_frame {
    const char *symbol;
    const char *module;
};

enum perf_line {
    PERF_HEADING,
    PERF_FRAME,
    PERF_SOURCE, /* "  FILE:LINE", of the frame before it */
    PERF_OTHER,  /* a heading without a time or an event, if frames follow it */
};

enum perf_line perf_line_kind(const char *line);

/* These cut the line up, and point into it. Any line passes for a heading. */
struct perf_heading perf_heading_parse(char *line);
bool perf_frame_parse(char *line, struct perf_frame *frame);

/* The file; NULL if perf does not know it. */
const char *perf_source_parse(char *line, uint32_t *number);

#endif
