/* The weight of a stack: a vector of figures, none negative, whose meaning depends on its kind. */
#ifndef ANALYZER_SINK_STACKS_TALLY_H
#define ANALYZER_SINK_STACKS_TALLY_H

#include "analyzer/base/saturate.h"
#include "analyzer/db/store.h"

enum allocation_figure {
    TALLY_BYTES,
    TALLY_COUNT,
    TALLY_PEAK_BYTES,
    TALLY_END_BYTES,
    TALLY_END_COUNT,
    TALLY_IN_DOUBT, /* blocks that were live at the end, unless their release was missed */
    TALLY_SHORT_LIVED,
    TALLY_LIVE_BEFORE, /* bytes, at the window's start */
    TALLY_LIVE_AFTER,
    TALLY_ESTIMATED, /* not 0 if any part comes from samples */
    ALLOCATION_FIGURES,
};

enum time_figure {
    TALLY_CPU,
    TALLY_SAMPLES,
    TALLY_WAIT,
    TALLY_TIMED, /* not 0 if any part has a duration */
    TIME_FIGURES,
};

enum {
    TALLY_FIGURES = ALLOCATION_FIGURES /* of the kind that has most */
};

struct tally {
    int64_t of[TALLY_FIGURES];
};

static inline void figures_add(int64_t *sum, const int64_t *part, size_t count)
{
    for (size_t figure = 0; figure < count; figure++)
        saturating_add(&sum[figure], part[figure]);
}

static inline bool figures_know_leaks(const int64_t *of)
{
    return of[TALLY_IN_DOUBT] == 0 || of[TALLY_END_COUNT] != 0;
}

/* Samples do not show a thread's next allocation. */
#define ALLOCATION_TALLY_CELLS(of, estimated)                                                  \
    cell_integer((of)[TALLY_BYTES]), cell_integer((of)[TALLY_COUNT]),                          \
        cell_integer((of)[TALLY_PEAK_BYTES]),                                                  \
        cell_if(figures_know_leaks(of), (of)[TALLY_END_BYTES]),                                \
        cell_if(figures_know_leaks(of), (of)[TALLY_END_COUNT]),                                \
        cell_if(!(estimated), (of)[TALLY_SHORT_LIVED]), cell_integer((of)[TALLY_LIVE_BEFORE]), \
        cell_if(figures_know_leaks(of), (of)[TALLY_LIVE_AFTER])

#define TIME_TALLY_CELLS(of, timed)                                    \
    cell_if(timed, (of)[TALLY_CPU]), cell_if(timed, (of)[TALLY_WAIT]), \
        cell_integer((of)[TALLY_SAMPLES])

/* What one stack cost in one innermost span. A stack may have several shares. */
struct stack_share {
    uint32_t stack;     /* 0 if it is not known */
    uint32_t span_name; /* 0 outside any span */
    uint32_t next;      /* for the walk to use */
    struct tally tally;
};

#endif
