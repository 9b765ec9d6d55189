/* Runs the recorded command, and stands in for it towards whoever started us. */
#ifndef ANALYZER_CLI_RECORD_CHILD_H
#define ANALYZER_CLI_RECORD_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
    const struct rlimit *descriptors; /* the limit to start it with; NULL for ours */
    pid_t pid;
    bool ended;
    int wait_status;      /* once ended */
    bool left_processes;  /* once ended: some of its descendants still ran */
    sigset_t awaited_set; /* blocked from child_start() on */
    int stop_signal;      /* the last one that asked us to end, such as Ctrl-C's; else 0 */
    bool holds_signals;   /* the next two are what we inherited */
    sigset_t inherited_mask;
    sighandler_t inherited_sigchld;
};

/* Starts the command with our descriptors, signal mask and dispositions. 0 or an errno. The child
 * is zeroed, or is an earlier one with `ended` cleared. */
int child_start(struct child *child, char *const *words);

/* Forwards signals until the command ends, or until none has come for `patience`, unless that is
 * NULL. */
void child_attend(struct child *child, const struct timespec *patience);

/* After an ending: whether a signal asked us to end too. If so, that becomes the ending. */
bool child_take_stop(struct child *child);

/* Returns the command's exit status, or dies of the signal that it died of. */
int child_mirror_ending(const struct child *child);

#endif
