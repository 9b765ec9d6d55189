/* What the host has chosen for each fatal signal, and our entries that stand in front of it.
 *
 * A default action gets an entry that records the crash and then dies of the same signal. A handler
 * gets one that only marks the kernel's frame and jumps on, since most such signals are survived.
 * An ignored signal gets none, so an exec passes on just what it would have. */
#ifndef WRITER_LIBRARY_CRASHES_ACTIONS_H
#define WRITER_LIBRARY_CRASHES_ACTIONS_H

#include "writer/core/common/system.h"

/* Whether hooks see the host change an action: only in the preload library. */
extern bool actions_are_watched;

bool signal_is_fatal(int number);

/* Stands in front of what is installed now, for each fatal signal. */
void actions_cover_all(void);

/* The same for one, which the host may just have changed. Does nothing unless all were covered. */
void actions_cover(int number);

/* Gives the host's actions back to the kernel. */
void actions_uncover_all(void);
bool actions_are_covered(void);

/* What the kernel would have, without us, in place of `installed`. */
struct signal_action actions_as_host_set(int number, struct signal_action installed);

/* The host has an alternate stack that cannot take a signal which did not ask for it. */
void actions_avoid_signal_stacks(void);

/* Whether the kernel has reset a handler with SA_RESETHAND. It reads no memory but the stack. */
bool action_was_reset(const struct signal_action *installed);

#endif
