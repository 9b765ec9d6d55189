/* A recording's settings, from the caller's options and the environment. */
#ifndef WRITER_SETTINGS_H
#define WRITER_SETTINGS_H

#include "format/record.h"
#include "writer/passtrace.h"

#include <limits.h>

struct settings {
    char file[PATH_MAX]; /* absolute, with %p and %n still in it; empty: record nothing */
    bool blocks_when_full;
    bool monotonic_clock;
    uint64_t ring_words; /* 0: by the lane's number */
    unsigned process_flags;
    enum alloc_mode alloc_mode;
};

/* 0, or -errno if a setting is malformed. `options` may be NULL. */
int settings_read(struct settings *settings, const passtrace_options *options);

/* The trace's path for this process; `attempt` above 0 numbers it. 0 or -ENAMETOOLONG. */
int settings_trace_path(const struct settings *settings, unsigned attempt, char path[PATH_MAX]);

#endif
