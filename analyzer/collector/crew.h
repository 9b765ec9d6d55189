/* The threads that tend the hosts: about one for each core, since threads count towards the same
 * limits as the command's own processes. */
#ifndef ANALYZER_COLLECTOR_CREW_H
#define ANALYZER_COLLECTOR_CREW_H

#include "analyzer/collector/roster.h"

struct worker;

/* For one thread. A worker with room for another host; NULL if none can be started. */
struct worker *crew_find_worker(void);
void crew_assign(struct worker *worker, struct host *host);

#endif
