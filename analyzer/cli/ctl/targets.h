/* The recordings that ctl's first operand stands for. */
#ifndef ANALYZER_CLI_CTL_TARGETS_H
#define ANALYZER_CLI_CTL_TARGETS_H

#include "analyzer/base/array.h"
#include "format/error.h"

struct ctl_target {
    char *ring;
    char *trace; /* for messages; the ring file's name where the trace's is not known */
};

struct ctl_targets {
    ARRAY(struct ctl_target) list;
    bool is_directory; /* those that have ended are then passed over */
};

/* A trace, a ring file, a directory of them or, unless a file has that name, a pid. Free the
 * targets whatever the result. */
bool ctl_targets_find(const char *operand, struct ctl_targets *targets, struct error *error);
void ctl_targets_free(struct ctl_targets *targets);

#endif
