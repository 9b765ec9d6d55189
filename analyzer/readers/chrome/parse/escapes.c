#include "analyzer/readers/chrome/parse/escapes.h"

/* Of the "\uXXXX" that the text starts with; else -1. */
static int32_t code_unit(struct slice text)
{
    char digits[5] = {0};
    if (text.size < 6 || !slice_starts_with(text, SLICE("\\u")))
        return -1;
    memcpy(digits, text.bytes + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int32_t)strtol(digits, NULL, 16) : -1;
}

static char *put_utf8(char *to, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

/* Returns the size of the escape that the text starts with, or 0 if it is none. */
static size_t put_escape(char **to, struct slice text)
{
    static const char meanings[UINT8_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (text.size > 1 && meanings[(uint8_t)text.bytes[1]] != '\0') {
        *(*to)++ = meanings[(uint8_t)text.bytes[1]];
        return 2;
    }
    const int32_t high = code_unit(text);
    if (high < 0)
        return 0;
    const int32_t low = high >> 10 == 0xd800 >> 10 ? code_unit(slice_from(text, 6)) : -1;
    const bool is_pair = low >= 0xdc00 && low < 0xe000;
    *to = put_utf8(*to,
                   (uint32_t)(is_pair ? 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff) : high));
    return is_pair ? 12 : 6;
}

bool escapes_decode(struct slice raw, byte_array *decoded)
{
    ARRAY_RESERVE(decoded, raw.size + 1); /* no escape is shorter than what it means */
    char *to = decoded->items;
    for (const char *backslash; (backslash = memchr(raw.bytes, '\\', raw.size)) != NULL;) {
        to = mempcpy(to, raw.bytes, (size_t)(backslash - raw.bytes));
        raw = slice_from(raw, (size_t)(backslash - raw.bytes));
        const size_t size = put_escape(&to, raw);
        if (size == 0)
            return false;
        raw = slice_from(raw, size);
    }
    to = mempcpy(to, raw.bytes, raw.size);
    decoded->count = (size_t)(to - decoded->items);
    return true;
}
