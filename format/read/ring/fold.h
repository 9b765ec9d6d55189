/* Folds the ring file of a process that has ended into its trace, then removes the ring file. */
#ifndef FORMAT_READ_RING_FOLD_H
#define FORMAT_READ_RING_FOLD_H

#include "format/error.h"

#include <stdint.h>

enum fold_outcome {
    FOLD_DONE,
    FOLD_NO_RING,     /* nothing to do */
    FOLD_STILL_ALIVE, /* its process is recording, or only starting; nothing was changed */
    FOLD_FAILED,      /* see the error; the ring file is kept and nothing is lost */
};

/* How a process ended, from whoever waited for it. */
struct fold_witness {
    int64_t pid;
    int wait_status; /* as waitpid() gives it */
};

/* `path` is a trace or its ring file. `witness` may be NULL, and is used only if the pid matches
 * and the process left no word of its own. Safe to interrupt and to repeat. */
enum fold_outcome trace_fold(const char *path, const struct fold_witness *witness,
                             uint64_t *recovered_events, struct error *error);

/* The pid that wrote a ring file, or -1 if the file is not, or not yet, a ring file. */
int64_t ring_file_pid(const char *path);

#endif
