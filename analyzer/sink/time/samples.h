/* Where the current input's threads ran and waited. Its memory follows the distinct stacks in each
 * process and call path. A zeroed set is empty. */
#ifndef ANALYZER_SINK_SAMPLES_H
#define ANALYZER_SINK_SAMPLES_H

#include "analyzer/base/map.h"
#include "analyzer/sink/sink.h"
#include "analyzer/sink/time/wait_sums.h"

struct samples {
    ARRAY(struct sampled_path) paths;
    ARRAY(struct sampled_stack) stacks;
    struct map paths_by_process_and_path; /* both to the index plus one */
    struct map stacks_by_path_and_stack;
    struct wait_sums waits;
};

/* A thread's latest sample of the program's own code, if it got no row. */
struct last_sample {
    int64_t ts;
    struct sink_weight weight; /* with stack 0 if there is none */
};

/* For a thread that was not seen to end, once its spans are closed. */
void samples_keep_last(struct sink_track *track);

/* At an input's end, while its stacks are known: writes the rows and empties the set. */
void samples_finish(struct sink *sink);

#endif
