/* The recent places in the trace at which a snapshot can start, and what it then starts with. */
#ifndef WRITER_DRAIN_TRIGGERS_CUTS_H
#define WRITER_DRAIN_TRIGGERS_CUTS_H

#include "writer/drain/output.h"

enum {
    CUTS_IN_REACH = 4,
    MAX_CUTS = 2 * CUTS_IN_REACH,
};

/* All zero, it is the start of what the files hold. */
struct cut {
    int64_t time; /* every later event is written after it */
    struct trace_place place;
    struct buffer live_samples; /* see output_set_aside() */
};

/* Starts zeroed. */
struct cuts {
    uint64_t count;
    struct cut items[MAX_CUTS];
};

/* Notes the trace's end, as often as it takes to go `reach` nanoseconds back. */
void cuts_note(struct cuts *cuts, struct output *output, int64_t now, int64_t reach);

/* Copies the last one before that time, or else the first that is left. */
void cuts_choose(const struct cuts *cuts, int64_t time, struct cut *copy);

/* Makes the snapshot start at the cut, as a rotated file would: with the facts and the live
 * samples. It keeps all that the files hold if the cut has been rotated away. */
void cut_apply(const struct cut *cut, struct output *output, struct snapshot_plan *plan);

void cuts_release(struct cuts *cuts);

#endif
