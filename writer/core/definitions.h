/* The ring file's log of names and facts, which recovery needs to make sense of the rings. */
#ifndef WRITER_DEFINITIONS_H
#define WRITER_DEFINITIONS_H

#include "format/ring.h"

/* One lock covers the log and every table that is copied to it. False if this thread holds it
 * already, which means that a signal handler has interrupted it. */
bool definitions_lock(void);
void definitions_unlock(void);
void definitions_forget_after_fork(void);

/* With the lock held. While the log is closed, appending does nothing. */
void definitions_open(void);
void definitions_close(void);
bool definitions_append(const struct record *record);

/* A place in the log, for the drain thread. Starts zeroed. */
struct definitions_cursor {
    uint32_t segment;
    uint64_t position;
};

bool definitions_next(struct definitions_cursor *cursor, struct record *record,
                      struct record_storage *storage);

#endif
