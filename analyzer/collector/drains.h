/* Drains between two hosts. One with a spent ring file keeps it for a moment, for the next. */
#ifndef ANALYZER_COLLECTOR_DRAINS_H
#define ANALYZER_COLLECTOR_DRAINS_H

#include "writer/drain/drain.h"

/* NULL if there is no memory. */
struct drain *drains_take(void);
void drains_give_back(struct drain *drain);

/* Removes the ring files that have waited long enough. Returns when to call it again. */
int64_t drains_expire(void);

/* Removes them all, and keeps none from now on. */
void drains_keep_no_rings(void);

#endif
