/* What each frame cost with its callees, recursion counted once; in the order of their ids. */
#ifndef ANALYZER_SINK_DIGEST_CALLS_H
#define ANALYZER_SINK_DIGEST_CALLS_H

#include "analyzer/sink/digest/columns.h"
#include "analyzer/sink/digest/source.h"

enum call_column {
    CALL_FRAME,
    CALL_ESTIMATED, /* not 0 if any part is */
    CALL_FIGURES,
};

struct columns digest_calls(const struct digest_source *source);

#endif
