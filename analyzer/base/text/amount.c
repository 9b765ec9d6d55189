#include "analyzer/base/text/amount.h"

#include "analyzer/base/array.h"

#include <math.h>
#include <string.h>

static const struct suffix {
    const char *text;
    int unit;
    double factor;
} suffixes[] = {
    {"%", UNIT_SHARE, 1e4},
    {"", UNIT_COUNT, 1},
    {"ns", UNIT_NANOSECONDS, 1},
    {"us", UNIT_NANOSECONDS, 1e3},
    {"ms", UNIT_NANOSECONDS, 1e6},
    {"s", UNIT_NANOSECONDS, 1e9},
    {"min", UNIT_NANOSECONDS, 60e9},
    {"h", UNIT_NANOSECONDS, 3600e9},
    {"B", UNIT_BYTES, 1},
    {"K", UNIT_BYTES, 0x1p10},
    {"KiB", UNIT_BYTES, 0x1p10},
    {"M", UNIT_BYTES, 0x1p20},
    {"MiB", UNIT_BYTES, 0x1p20},
    {"G", UNIT_BYTES, 0x1p30},
    {"GiB", UNIT_BYTES, 0x1p30},
};

int amount_parse(const char *text, size_t size, int64_t *amount)
{
    char *end;
    const double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return -1;
    const size_t rest = size - (size_t)(end - text);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const struct suffix *suffix = &suffixes[i];
        if (strlen(suffix->text) == rest && memcmp(end, suffix->text, rest) == 0 &&
            number * suffix->factor < (double)INT64_MAX) {
            *amount = llround(number * suffix->factor);
            return suffix->unit;
        }
    }
    return -1;
}
