/* Points in time as people type them and logs print them. */
#ifndef ANALYZER_MODEL_MOMENT_H
#define ANALYZER_MODEL_MOMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum moment_kind {
    MOMENT_OFFSET, /* 90s after the start; -5s before the end */
    MOMENT_TS,     /* @123456789, a `ts` of the SQL views */
    MOMENT_TIME,   /* 05:28:45.251, on whichever day the recording ran */
    MOMENT_DATE,   /* 2024-05-17T05:28:45.251+02:00 */
};

struct moment {
    enum moment_kind kind;
    int64_t ns;      /* the offset, the `ts`, or the clock's fraction of a second */
    struct tm clock; /* of the last two kinds */
    bool has_zone;   /* else the clock is local */
    int zone;        /* seconds east of UTC */
};

/* A duration with a unit, which may be negative. */
bool offset_parse(const char *text, int64_t *ns);

bool moment_parse(const char *text, struct moment *moment);

static inline bool moment_is_clock(const struct moment *moment)
{
    return moment->kind >= MOMENT_TIME;
}

/* A clock time in nanoseconds since 1970. Without a date it is the first between `first` and
 * `last`, or else the nearest to them. */
int64_t moment_wall_time(const struct moment *moment, int64_t first, int64_t last);

struct clock_text {
    char text[64];
};

/* "2024-05-17 05:28:45.251+0200", in local time. */
struct clock_text moment_clock_text(int64_t wall_time);

/* "2024-05-17 05:28:45.251+0200 to 05:28:47.003"; the end has its date if that is another. */
struct clock_range_text {
    char text[2 * sizeof(struct clock_text) + sizeof " to "];
};

struct clock_range_text moment_range_text(int64_t wall_time, int64_t dur);

#endif
