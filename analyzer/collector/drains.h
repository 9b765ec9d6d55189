/* Drains between two hosts. */
#ifndef ANALYZER_COLLECTOR_DRAINS_H
#define ANALYZER_COLLECTOR_DRAINS_H

#include "writer/drain/drain.h"

/* One with a spent ring file, if there is any. NULL if there is no memory. */
struct drain *drains_take(void);

/* One with a spent ring file is offered to the next host for a moment, which this call waits out.
 */
void drains_give_back(struct drain *drain);

/* No spent ring file stays from now on. */
void drains_end_offers(void);

#endif
