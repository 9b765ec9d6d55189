#include "format/time_settings.h"

#include "format/quantity.h"

#include <stdlib.h>
#include <string.h>

bool wait_setting_parse(const char *text, uint64_t *shortest)
{
    if (!quantity_duration(text, shortest) || *shortest < LEAST_WAIT_NS || *shortest > MOST_WAIT_NS)
        *shortest = 0;
    return *shortest != 0 || strcmp(text, "off") == 0;
}

bool cpu_setting_parse(const char *text, uint64_t *hz)
{
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);
    *hz = *text >= '0' && *text <= '9' && *end == '\0' && number <= MAX_CPU_HZ ? number : 0;
    return *hz != 0 || strcmp(text, "off") == 0;
}
