#include "analyzer/model/moment.h"

#include "analyzer/base/saturate.h"
#include "analyzer/base/text/amount.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SECOND INT64_C(1000000000)

bool offset_parse(const char *text, int64_t *ns)
{
    const char *digits = text + (*text == '-');
    const int unit = amount_parse(digits, strlen(digits), ns);
    if (unit != UNIT_NANOSECONDS && (unit != UNIT_COUNT || *ns != 0))
        return false;
    /* -0s is the end, not the start. */
    if (digits > text)
        *ns = *ns > 0 ? -*ns : -1;
    return true;
}

/* Each of these returns what follows the part that it read, or NULL. */

static const char *read_date(const char *text, struct tm *clock)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    if (rest == NULL)
        rest = strptime(text, "%Y/%m/%d", &date);
    /* Nanoseconds since 1970 last until 2262, and strptime() takes 31 February. */
    const int day = date.tm_mday;
    if (rest == NULL || date.tm_year < 70 || date.tm_year > 360 || timegm(&date) == -1 ||
        date.tm_mday != day)
        return NULL;
    *clock = date;
    return rest + (*rest != '\0' && strchr("Tt ", *rest) != NULL);
}

static const char *read_time(const char *text, struct moment *moment)
{
    const char *rest = strptime(text, "%H:%M", &moment->clock);
    if (rest == NULL || *rest != ':')
        return rest;
    rest = strptime(rest, ":%S", &moment->clock);
    if (rest == NULL || (*rest != '.' && *rest != ',') || !isdigit((unsigned char)rest[1]))
        return rest;
    rest++;
    for (int64_t worth = SECOND / 10; isdigit((unsigned char)*rest); worth /= 10)
        moment->ns += (*rest++ - '0') * worth;
    return rest;
}

static const char *read_zone(const char *text, struct moment *moment)
{
    text += *text == ' ';
    moment->has_zone = *text != '\0';
    if (*text == '\0' || strcmp(text, "UTC") == 0 || strcmp(text, "GMT") == 0)
        return "";
    struct tm zone = {0};
    const char *rest = strptime(text, "%z", &zone);
    moment->zone = (int)zone.tm_gmtoff;
    return rest;
}

bool moment_parse(const char *text, struct moment *moment)
{
    *moment = (struct moment){.kind = MOMENT_OFFSET};
    if (offset_parse(text, &moment->ns))
        return true;
    if (*text == '@') {
        char *end;
        errno = 0;
        *moment = (struct moment){.kind = MOMENT_TS, .ns = strtoimax(text + 1, &end, 10)};
        return errno == 0 && end > text + 1 && *end == '\0';
    }
    *moment = (struct moment){0};
    const char *rest = read_date(text, &moment->clock);
    moment->kind = rest != NULL ? MOMENT_DATE : MOMENT_TIME;
    if (rest == NULL || *rest != '\0')
        rest = read_time(rest != NULL ? rest : text, moment);
    if (rest != NULL)
        rest = read_zone(rest, moment);
    return rest != NULL && *rest == '\0';
}

static int64_t on_day(const struct moment *moment, struct tm day)
{
    day.tm_hour = moment->clock.tm_hour;
    day.tm_min = moment->clock.tm_min;
    day.tm_sec = moment->clock.tm_sec;
    day.tm_isdst = -1;
    const time_t seconds = moment->has_zone ? timegm(&day) - moment->zone : mktime(&day);
    return seconds < INT64_MAX / SECOND ? seconds * SECOND + moment->ns : INT64_MAX;
}

int64_t moment_wall_time(const struct moment *moment, int64_t first, int64_t last)
{
    if (moment->kind == MOMENT_DATE)
        return on_day(moment, moment->clock);
    struct tm day = {0};
    gmtime_r(&(time_t){first / SECOND}, &day);
    /* No zone is two days from UTC. */
    day.tm_mday -= 2;
    int64_t before = INT64_MIN;
    int64_t after = on_day(moment, day);
    while (after < first) {
        before = after;
        day.tm_mday++;
        after = on_day(moment, day);
    }
    return saturating_distance(last, after) < saturating_distance(before, first) ? after : before;
}

struct clock_text moment_clock_text(int64_t wall_time)
{
    struct tm clock = {0};
    localtime_r(&(time_t){wall_time / SECOND}, &clock);
    char seconds[32];
    char zone[8];
    strftime(seconds, sizeof seconds, "%F %T", &clock);
    strftime(zone, sizeof zone, "%z", &clock);
    struct clock_text shown;
    snprintf(shown.text, sizeof shown.text, "%s.%03d%s", seconds,
             (int)(wall_time % SECOND / 1000000), zone);
    return shown;
}

struct clock_range_text moment_range_text(int64_t wall_time, int64_t dur)
{
    const struct clock_text start = moment_clock_text(wall_time);
    saturating_add(&wall_time, dur);
    const struct clock_text end = moment_clock_text(wall_time);
    const size_t date = strlen("2024-05-17 ");
    const size_t time = strlen("05:28:45.251");
    const bool is_same_day = strncmp(start.text, end.text, date) == 0 &&
                             strlen(start.text) > date + time &&
                             strcmp(start.text + date + time, end.text + date + time) == 0;
    struct clock_range_text range;
    snprintf(range.text, sizeof range.text, "%s to %.*s", start.text,
             (int)(is_same_day ? time : sizeof end.text), end.text + (is_same_day ? date : 0));
    return range;
}
