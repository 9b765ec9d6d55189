#include "analyzer/frontend/progress.h"

#include "analyzer/base/text/units.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_DELAY_MS = 300,
    REDRAW_DELAY_MS = 100,
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct progress progress_begin(const char *verb)
{
    return (struct progress){
        .verb = verb, .next_time = now_ms() + FIRST_DELAY_MS, .enabled = isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, uint64_t done_bytes, uint64_t total_bytes)
{
    if (!progress->enabled || now_ms() < progress->next_time)
        return;
    progress->next_time = now_ms() + REDRAW_DELAY_MS;
    const int64_t done = (int64_t)done_bytes;
    const int64_t total = (int64_t)total_bytes;
    progress->drawn_width =
        total == 0 ? fprintf(stderr, "\rpasstrace: %s %-8s so far   ", progress->verb,
                             readable_size(done).text)
                   : fprintf(stderr, "\rpasstrace: %s %6s of %-8s", progress->verb,
                             readable_share(done, total).text, readable_size(total).text);
    fflush(stderr);
}

void progress_say(struct progress *progress, const char *text)
{
    if (!progress->enabled)
        return;
    progress_clear(progress);
    progress->drawn_width = fprintf(stderr, "passtrace: %s %s", progress->verb, text);
    fflush(stderr);
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn_width <= 0)
        return;
    /* Two more, for the terminal's echo of Ctrl-C. */
    fprintf(stderr, "\r%*s\r", progress->drawn_width + 2, "");
    fflush(stderr);
    progress->drawn_width = 0;
}
