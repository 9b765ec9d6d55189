#include "tui/terminal/pacer.h"

#include <time.h>

static const double interval = 0.1;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct pacer pacer_start(void)
{
    double now = seconds_now();
    return (struct pacer){now, now};
}

bool pacer_is_due(struct pacer *pacer)
{
    double now = seconds_now();
    if (now - pacer->last_due < interval)
        return false;
    pacer->last_due = now;
    return true;
}
