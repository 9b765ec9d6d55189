/* The ring file's log of names and facts, which the drain and recovery need to make sense of the
 * rings. */
#ifndef WRITER_CORE_DEFINITIONS_H
#define WRITER_CORE_DEFINITIONS_H

#include "format/ring.h"
#include "writer/core/common/system.h"

/* For a call that may come while a garbage collector has stopped the lock's holder. */
extern THREAD_LOCAL enum definitions_patience {
    PATIENCE_ENDLESS,
    PATIENCE_SHORT,
    PATIENCE_SPENT, /* definitions_lock() has given up */
} definitions_patience;

/* One lock covers the log and every table that is copied to it. False if this thread holds it
 * already, which means that a signal handler has interrupted it. */
bool definitions_lock(void);
void definitions_unlock(void);
void definitions_forget_after_fork(void);

/* For a signal handler: whether the code that it interrupted has the lock, or is taking it. */
bool definitions_lock_is_own(void);

/* For a crash, with every signal blocked: until it is given back, the lock counts as this thread's,
 * even if the crash came while it was held, or its holder has not moved for a second. What it
 * covers is whole at every step, as a fork needs it to be. */
struct seizure {
    bool took_lock;
};

struct seizure definitions_seize(void);
void definitions_give_back(struct seizure seizure);

/* With the lock held. While the log is closed, appending does nothing. */
void definitions_open(void);
void definitions_close(void);
bool definitions_append(const struct record *record);

#endif
