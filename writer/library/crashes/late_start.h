/* Without a collector, a forked child's recording waits for its first event. A crash is one. */
#ifndef WRITER_LIBRARY_CRASHES_LATE_START_H
#define WRITER_LIBRARY_CRASHES_LATE_START_H

#include <stdbool.h>

/* Whether this process has a recording, or has one now. Only for a process that is about to die,
 * with every signal blocked: it takes over the alarm. */
bool late_start(void);

#endif
