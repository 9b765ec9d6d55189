/* The ring file's log of names and facts, which the drain and recovery need to make sense of the
 * rings. */
#ifndef WRITER_CORE_DEFINITIONS_H
#define WRITER_CORE_DEFINITIONS_H

#include "format/ring.h"

/* One lock covers the log and every table that is copied to it. False if this thread holds it
 * already, which means that a signal handler has interrupted it. */
bool definitions_lock(void);
void definitions_unlock(void);
/* False if its holder does not let go in time: a collector may have stopped that thread. */
bool definitions_lock_is_moving(void);
void definitions_forget_after_fork(void);

/* With the lock held. While the log is closed, appending does nothing. */
void definitions_open(void);
void definitions_close(void);
bool definitions_append(const struct record *record);

#endif
