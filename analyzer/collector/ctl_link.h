/* `passtrace ctl`'s hold on one running recording, through its ring file. */
#ifndef ANALYZER_COLLECTOR_CTL_LINK_H
#define ANALYZER_COLLECTOR_CTL_LINK_H

#include "format/error.h"
#include "writer/core/common/control.h"

struct ctl_link {
    const char *name; /* for messages */
    int descriptor;
    struct ring_front *front;
    int32_t pid;
};

enum ctl_reach {
    CTL_REACHED,
    CTL_ENDED, /* there is no such ring file, or no process has it */
    CTL_FAILED,
};

/* Unless it is reached, the error says why, and there is nothing to close. */
enum ctl_reach ctl_link_open(struct ctl_link *link, const char *ring_path, const char *name,
                             struct error *error);
void ctl_link_close(struct ctl_link *link);

/* Waits for its turn and for the answer, a few seconds at most. The answer's text is terminated. */
bool ctl_link_ask(struct ctl_link *link, struct ctl_request request, struct ctl_answer *answer,
                  struct error *error);

/* Whether the host has acted on the last tuning. Waits up to that long for it. */
bool ctl_link_is_followed(const struct ctl_link *link, int64_t milliseconds);

/* The name under which a process has its ring file mapped. To be freed; NULL on error. */
char *ctl_ring_of_process(pid_t pid, struct error *error);

#endif
