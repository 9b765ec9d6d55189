/* The longest chain of a build's jobs, from their times alone. */
#ifndef ANALYZER_SINK_BUILD_CHAIN_H
#define ANALYZER_SINK_BUILD_CHAIN_H

#include "analyzer/base/array.h"

#include <stdint.h>

struct chain_job {
    int64_t start;
    int64_t end;
    const char *name;
    uint32_t upid; /* of its command, or of its log's process */
};

typedef ARRAY(struct chain_job) chain_jobs;

/* Keeps, in order, the jobs with most time in all of which each began after the last had ended. */
void chain_infer(chain_jobs *jobs);

/* Replaces the jobs by some of them that were found last first, and frees those. */
void chain_take_backward(chain_jobs *jobs, chain_jobs *backward);

#endif
