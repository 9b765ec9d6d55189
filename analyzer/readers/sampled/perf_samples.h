/* Gathers the lines of `perf script` into samples. */
#ifndef ANALYZER_READERS_SAMPLED_PERF_SAMPLES_H
#define ANALYZER_READERS_SAMPLED_PERF_SAMPLES_H

#include "analyzer/readers/chrome/event.h"
#include "analyzer/readers/reports/reader.h"
#include "analyzer/readers/sampled/perf_line.h"

struct perf_call {
    size_t function; /* places in `texts` */
    size_t file;
    uint32_t line; /* 0 if there is no file */
};

struct perf_sample {
    struct perf_heading heading;
    ARRAY(struct perf_call) calls; /* the innermost first */
    byte_array texts;
};

/* Gives `take` each sample. Without `with_calls` they have none. */
void perf_samples_read(struct text_input *input, bool with_calls,
                       void (*take)(struct text_input *input, const struct perf_sample *sample));

#endif
