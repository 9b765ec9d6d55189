#include "format/time_settings.h"

#include <stdlib.h>
#include <string.h>

bool wait_setting_parse(const char *text, uint64_t *shortest)
{
    static const char units[][3] = {"ns", "us", "ms", "s"};
    const double least = 1e3;
    const double most = 1e12;
    *shortest = 0;
    if (*text < '0' || *text > '9')
        return strcmp(text, "off") == 0;
    /* Not strtod(), which follows the host's locale. */
    char *at = NULL;
    double number = (double)strtoull(text, &at, 10);
    if (*at == '.') {
        double place = 1;
        while (*++at >= '0' && *at <= '9')
            number += (*at - '0') * (place /= 10);
    }
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(at, units[i]) == 0 && number >= least && number <= most)
            *shortest = (uint64_t)number;
        number *= 1000;
    }
    return *shortest != 0;
}

bool cpu_setting_parse(const char *text, uint64_t *hz)
{
    const uint64_t most = 10000;
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);
    *hz = *text >= '0' && *text <= '9' && *end == '\0' && number <= most ? number : 0;
    return *hz != 0 || strcmp(text, "off") == 0;
}
