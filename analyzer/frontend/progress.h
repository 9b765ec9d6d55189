/* A progress line on standard error: only on a terminal, and only once the work proves long. */
#ifndef ANALYZER_FRONTEND_PROGRESS_H
#define ANALYZER_FRONTEND_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *verb;
    int64_t next_time; /* in milliseconds */
    int drawn_width;
    bool enabled;
};

struct progress progress_begin(const char *verb);

/* A total of 0 is one that is not known yet. */
void progress_show(struct progress *progress, uint64_t done_bytes, uint64_t total_bytes);

/* Shows the text instead of an amount. It is ASCII. */
void progress_say(struct progress *progress, const char *text);

/* Call it before anything else is printed. */
void progress_clear(struct progress *progress);

#endif
