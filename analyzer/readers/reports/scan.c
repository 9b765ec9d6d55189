#include "analyzer/readers/reports/scan.h"

#include <math.h>
#include <string.h>

void trim_end(char *text)
{
    char *end = strchr(text, '\0');
    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
}

bool scan_integer(const char **at, int64_t *value)
{
    const char *start = after_blanks(*at);
    if (!is_digit(*start))
        return false;
    int64_t number = 0;
    const char *end = start;
    for (; is_digit(*end); end++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *end - '0', &number) || number > MAX_AMOUNT)
            return false;
    *value = number;
    *at = end;
    return true;
}

bool scan_decimal(const char **at, int64_t unit, int64_t *value)
{
    /* Not strtod(), whose decimal point follows the locale. */
    const char *next = *at;
    int64_t whole = 0;
    if (!scan_integer(&next, &whole))
        return false;
    double digits = (double)whole;
    double exponent = 0;
    if (next[0] == '.' && is_digit(next[1]))
        for (next++; is_digit(*next); next++) {
            digits = digits * 10 + (*next - '0');
            exponent--;
        }
    int64_t shift = 0;
    if (starts_with(next, "e-") && is_digit(next[2]) && scan_text(&next, "e-") &&
        !scan_integer(&next, &shift))
        return false;
    const double amount = digits * (double)unit / pow(10, (double)shift - exponent);
    if (!(amount < (double)MAX_AMOUNT))
        return false;
    *value = llround(amount);
    *at = next;
    return true;
}

bool scan_size(const char **at, const char *const *suffixes, int64_t *bytes)
{
    const char *number = after_blanks(*at);
    const char *suffix = number + strspn(number, "0123456789.");
    const size_t size = strcspn(suffix, " \t(");
    for (int64_t unit = 1; *suffixes != NULL; suffixes++, unit *= 1024) {
        if (strlen(*suffixes) != size || strncmp(suffix, *suffixes, size) != 0)
            continue;
        if (!scan_decimal(&number, unit, bytes) || number != suffix)
            return false;
        *at = suffix + size;
        return true;
    }
    return false;
}

bool scan_percentage(const char **at)
{
    const char *next = *at;
    int64_t ignored = 0;
    if (!scan_word(&next, "(") || !scan_decimal(&next, 1, &ignored) || !scan_text(&next, "%)"))
        return false;
    *at = next;
    return true;
}
