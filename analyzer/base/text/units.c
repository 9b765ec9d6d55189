#include "analyzer/base/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

__attribute__((format(printf, 1, 2))) static struct readable readable(const char *format, ...)
{
    struct readable result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* units[0] is one `step`. The unit is chosen after rounding, so 999.7 us reads 1.00 ms. */
static struct readable scaled(int64_t count, double step, const char *const *units)
{
    double value = (double)count / step;
    while (fabs(value) >= step - 0.5 && units[1]) {
        value /= step;
        units++;
    }
    const int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return readable("%.*f %s", decimals, value, *units);
}

struct readable readable_duration(int64_t nanoseconds)
{
    static const char *const units[] = {"us", "ms", "s", NULL};
    if (nanoseconds == QUERY_UNKNOWN)
        return readable("-");
    const int64_t size = imaxabs(nanoseconds);
    if (size < 1000)
        return readable("%" PRId64 " ns", nanoseconds);
    if (size < INT64_C(59950000000))
        return scaled(nanoseconds, 1000, units);

    const char *sign = nanoseconds < 0 ? "-" : "";
    const long long seconds = llround((double)size / 1e9);
    const long long minutes = llround((double)size / 60e9);
    const long long hours = llround((double)size / 3600e9);
    if (seconds < 3600)
        return readable("%s%lldm %02llds", sign, seconds / 60, seconds % 60);
    if (minutes / 60 < 24)
        return readable("%s%lldh %02lldm", sign, minutes / 60, minutes % 60);
    if (hours / 24 < 100)
        return readable("%s%lldd %02lldh", sign, hours / 24, hours % 24);
    return readable("%s%lld d", sign, (hours + 12) / 24);
}

struct readable readable_size(int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    if (bytes == QUERY_UNKNOWN)
        return readable("-");
    return imaxabs(bytes) < 1024 ? readable("%" PRId64 " B", bytes) : scaled(bytes, 1024, units);
}

struct readable readable_count(int64_t count)
{
    static const char *const units[] = {"k", "M", "G", "T", "P", "E", NULL};
    if (count == QUERY_UNKNOWN || imaxabs(count) < 100000)
        return readable_exact(count);
    return scaled(count, 1000, units);
}

struct readable readable_exact(int64_t count)
{
    if (count == QUERY_UNKNOWN)
        return readable("-");
    const struct readable digits = readable("%" PRId64, count);
    struct readable result = {{0}};
    char *next = result.text;
    size_t left = strlen(digits.text);
    for (const char *digit = digits.text; *digit; digit++) {
        *next++ = *digit;
        left--;
        if (*digit != '-' && left > 0 && left % 3 == 0)
            *next++ = ',';
    }
    return result;
}

struct readable readable_share(int64_t part, int64_t whole)
{
    if (part == QUERY_UNKNOWN || whole <= 0)
        return readable("-");
    const double percent = 100 * (double)part / (double)whole;
    return readable("%.*f%%", percent >= 99.95 ? 0 : 1, percent);
}

struct readable readable_in(enum figure_unit unit, int64_t value)
{
    switch (unit) {
    case UNIT_NANOSECONDS:
        return readable_duration(value);
    case UNIT_BYTES:
        return readable_size(value);
    case UNIT_COUNT:
        break;
    }
    return readable_count(value);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

struct readable readable_date(int64_t wall_time)
{
    struct readable date = {"-"};
    const time_t seconds = wall_time / 1000000000;
    struct tm parts;
    if (wall_time >= 0 && gmtime_r(&seconds, &parts))
        strftime(date.text, sizeof date.text, "%F %T UTC", &parts);
    return date;
}

struct readable readable_moment(int64_t wall_time)
{
    struct readable moment = readable_date(wall_time);
    char *zone = strrchr(moment.text, ' ');
    if (zone)
        snprintf(zone, sizeof moment.text - (size_t)(zone - moment.text), ".%03d UTC",
                 (int)(wall_time / 1000000 % 1000));
    return moment;
}
