#include "format/time_settings.h"

#include "format/quantity.h"

#include <stdlib.h>
#include <string.h>

bool wait_setting_parse(const char *text, uint64_t *shortest)
{
    const uint64_t least = 1000;
    const uint64_t most = 1000000000000;
    if (!quantity_duration(text, shortest) || *shortest < least || *shortest > most)
        *shortest = 0;
    return *shortest != 0 || strcmp(text, "off") == 0;
}

bool cpu_setting_parse(const char *text, uint64_t *hz)
{
    const uint64_t most = 10000;
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);
    *hz = *text >= '0' && *text <= '9' && *end == '\0' && number <= most ? number : 0;
    return *hz != 0 || strcmp(text, "off") == 0;
}
