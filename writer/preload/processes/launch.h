/* What becomes of the recording in a program that the host is about to start. Nothing here
 * allocates, so it is safe in a child of vfork and in a signal handler. */
#ifndef WRITER_PRELOAD_PROCESSES_LAUNCH_H
#define WRITER_PRELOAD_PROCESSES_LAUNCH_H

#include "format/program_file.h"

#include <sys/types.h>

struct launch {
    int directory; /* these three as for execveat */
    const char *path;
    int flags;
    bool searches_path;
    char *const *arguments;
    char *const *environment;

    /* Set by launch_inspect(). */
    struct program_outlook outlook;
    int error;
};

static inline struct launch launch_at(int directory, const char *path, char *const *arguments,
                                      char *const *environment, int flags)
{
    return (struct launch){.directory = directory,
                           .path = path,
                           .flags = flags,
                           .arguments = arguments,
                           .environment = environment};
}

/* Keeps errno. Under a filter that has ended the recording it makes no system call. */
void launch_inspect(struct launch *launch);

/* Tells a notice if the program runs and is not recorded. */
void launch_tell(const struct launch *launch, pid_t pid);

/* Calls `start` with the environment that the program is to get: if it would reject the preload
 * library, a copy on the stack without that. */
typedef int launch_function(const struct launch *launch, char *const *environment, void *context);
int launch_call(const struct launch *launch, launch_function *start, void *context);

/* Takes the library out of this process's own LD_PRELOAD. It does allocate. */
void launch_drop_own_preload(void);

#endif
