/* What a drain is told of the host that it is to serve. */
#ifndef WRITER_DRAIN_JOB_H
#define WRITER_DRAIN_JOB_H

#include "writer/core/common/control.h"
#include "writer/core/common/path_pattern.h"
#include "writer/core/common/settings.h"

struct drain_job {
    const struct settings *settings;
    struct path_owner host;
    int directory; /* where the files go */

    /* Only in a drain thread, whose mappings are its host's too and are the host's to unmap. */
    bool (*lend)(struct region region, void *mapping);
    void (*retune)(void);      /* a tuning has been posted */
    struct ring_front **front; /* an address to use again, or NULL; gets the one that was used */
};

struct host_ending {
    enum ending how;
    int code;
    int64_t time;
};

static inline bool job_is_in_host(const struct drain_job *job)
{
    return job->lend != NULL;
}

#endif
