#include "analyzer/base/text/utf8.h"

#include "analyzer/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    ESCAPE_SIZE = sizeof "\\xNN" - 1
};

/* Bytes in the character that starts the text, by RFC 3629; 0 if it is NUL or invalid. The C
 * library's decoders depend on the locale and accept code points past U+10FFFF. */
static size_t character_size(const char *text, size_t available)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const unsigned lead = bytes[0];
    if (lead < 0x80)
        return lead != 0;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    const size_t size = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    if (size > available)
        return 0;
    for (size_t index = 1; index < size; index++)
        if ((bytes[index] & 0xc0) != 0x80)
            return 0;
    const bool overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    const bool surrogate = lead == 0xed && bytes[1] >= 0xa0;
    const bool too_large = lead == 0xf4 && bytes[1] >= 0x90;
    return overlong || surrogate || too_large ? 0 : size;
}

/* Whether 8 bytes are all from 1 to 127. */
static bool is_plain_word(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U) == 0;
}

static size_t clean_prefix_size(const char *text, size_t size)
{
    size_t offset = 0;
    while (size - offset >= sizeof(uint64_t) && is_plain_word(text + offset))
        offset += sizeof(uint64_t);
    while (offset < size) {
        const size_t step = character_size(text + offset, size - offset);
        if (step == 0)
            break;
        offset += step;
    }
    return offset;
}

bool utf8_is_clean(const char *text, size_t size)
{
    return clean_prefix_size(text, size) == size;
}

char *utf8_clean_copy(const char *text, size_t size)
{
    if (utf8_is_clean(text, size))
        return memory_copy_text(text, size);
    char *copy = memory_zeroed(size + 1, ESCAPE_SIZE);
    char *out = copy;
    for (size_t offset = 0; offset < size;) {
        const size_t clean = clean_prefix_size(text + offset, size - offset);
        out = mempcpy(out, text + offset, clean);
        offset += clean;
        if (offset < size)
            out += snprintf(out, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)text[offset++]);
    }
    return copy;
}
