/* A crash handler may take itself for the only thread, and test all anonymous memory, as redis's
 * does. So the drain thread sleeps on a stack that is not anonymous, and on waking looks for signs
 * of such a handler before it touches anything else. */
#ifndef WRITER_LIBRARY_STANDSTILL_H
#define WRITER_LIBRARY_STANDSTILL_H

#include "writer/core/common/system.h"

/* Private memory that /proc shows as a file's, with a guard page at its start. NULL if none. */
void *standstill_map_stack(size_t size);

/* bell_wait(), for a bell in a file, which goes on while the host handles a crash. `*naps` starts
 * at 0, and belongs on the stack. */
void standstill_wait(struct bell *bell, uint32_t count, int64_t timeout_ns, unsigned *naps);

#endif
