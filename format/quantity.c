#include "format/quantity.h"

#include <stdlib.h>
#include <string.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool quantity_duration(const char *text, uint64_t *ns)
{
    static const struct {
        char name[3];
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    const double year = 365 * 24 * 3600e9;
    *ns = 0;
    if (!is_digit(*text))
        return false;
    /* Not strtod(), which follows the locale. */
    char *at = NULL;
    double number = (double)strtoull(text, &at, 10);
    if (*at == '.') {
        double place = 1;
        while (is_digit(*++at))
            number += (*at - '0') * (place /= 10);
    }
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(at, units[i].name) == 0 && number * units[i].ns <= year) {
            *ns = (uint64_t)(number * units[i].ns);
            return true;
        }
    }
    return strcmp(text, "0") == 0;
}

bool quantity_size(const char *text, uint64_t *bytes)
{
    static const char *const units[][3] = {
        {"", "B", "B"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    if (!is_digit(*text))
        return false;
    char *unit = NULL;
    const uint64_t number = strtoull(text, &unit, 10);
    for (unsigned power = 0; power < 4; power++) {
        for (unsigned spelling = 0; spelling < 3; spelling++) {
            if (strcasecmp(unit, units[power][spelling]) == 0) {
                *bytes = number << 10 * power;
                return number <= (uint64_t)INT64_MAX >> 10 * power;
            }
        }
    }
    return false;
}
