/* When a comparison that is still running may be judged. Each look at the runs so far is another
 * chance of a false verdict, so there are few, and they share the risk equally. */
#ifndef ANALYZER_DIFF_LOOKS_H
#define ANALYZER_DIFF_LOOKS_H

#include "analyzer/diff/estimate.h"

enum {
    LOOKS = 10,
    MOST_PAIRS = 400,
};

/* An unplanned last look takes the share of the next one. */
#define RISK_OF_A_LOOK (ESTIMATE_RISK / LOOKS)

/* The numbers are even, so that each side has gone first as often as the other. */
static inline bool look_is_due(size_t pairs)
{
    static const size_t planned[LOOKS] = {6, 10, 14, 20, 30, 46, 70, 110, 200, MOST_PAIRS};
    for (size_t i = 0; i < LOOKS; i++)
        if (planned[i] == pairs)
            return true;
    return false;
}

#endif
