/* Figures for people: ASCII, three significant digits. QUERY_UNKNOWN reads "-".
 * Results are returned by value, so `printf("%s", readable_size(n).text)` works. */
#ifndef ANALYZER_BASE_TEXT_UNITS_H
#define ANALYZER_BASE_TEXT_UNITS_H

#include <stdint.h>

/* SQL's NULL, wherever a number is given. It sorts below every known figure. */
#define QUERY_UNKNOWN INT64_MIN

enum figure_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
};

struct readable {
    char text[32];
};

struct readable
readable_duration(int64_t nanoseconds);        /* "812 ns", "12.3 us", "1.20 s", "2m 05s" */
struct readable readable_size(int64_t bytes);  /* "512 B", "1.50 KiB", "1023 MiB" */
struct readable readable_count(int64_t count); /* "12", "99,999", "123 k", "4.56 M" */
struct readable readable_exact(int64_t count); /* "1,234,567" */
struct readable readable_share(int64_t part, int64_t whole); /* "7.5%", "100%"; "-" of nothing */

/* "2024-05-17 03:12:45 UTC", from nanoseconds since 1970. */
struct readable readable_date(int64_t wall_time);

/* "2024-05-17 03:12:45.251 UTC". */
struct readable readable_moment(int64_t wall_time);

/* At most READABLE_WIDTH columns for any figure that is not negative. */
struct readable readable_in(enum figure_unit unit, int64_t value);

enum {
    READABLE_WIDTH = 8
};

/* "" for one, else "s". */
const char *plural(int64_t count);

#endif
