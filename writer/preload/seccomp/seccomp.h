/* A host's seccomp filter binds the recorder too. So each is read before it is installed, and if
 * it forbids any call that the recorder may make, the recording ends there, for good. */
#ifndef WRITER_PRELOAD_SECCOMP_SECCOMP_H
#define WRITER_PRELOAD_SECCOMP_SECCOMP_H

#include <stdbool.h>

struct seccomp_call {
    long number; /* SYS_prctl or SYS_seccomp */
    long arguments[5];
};

/* Makes the call through `next`, whether or not it installs a filter. */
long seccomp_watch(const struct seccomp_call *call, long (*next)(const struct seccomp_call *));

/* From then on a hook makes no system call of its own. */
bool seccomp_has_confined(void);

/* A child of vfork shares its parent's memory, but not its filter. So it is marked as confined
 * only until it leaves, by exec or exit; the second says whether it was. */
void seccomp_confine_vfork(void);
bool seccomp_leave_vfork(void);

#endif
