#include "analyzer/base/text/quote.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/utf8.h"

#include <ctype.h>
#include <string.h>

struct character {
    uint32_t code;
    size_t size;
    bool invalid; /* `code` is a byte that starts no character */
};

/* The formats are UTF-8 in every locale, so mbrtowc() will not do. */
static struct character next_character(const char *text, size_t left)
{
    const unsigned char lead = (unsigned char)*text;
    if (lead < 0x80)
        return (struct character){.code = lead, .size = 1};
    const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (size > left || !utf8_is_clean(text, size))
        return (struct character){.code = lead, .size = 1, .invalid = true};
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    return (struct character){.code = code, .size = size};
}

static void escape_json(FILE *out, struct character character)
{
    const uint32_t code = character.code;
    if (character.invalid)
        fprintf(out, "\\%s", text_spell(code, true).text);
    else if (code == '"' || code == '\\')
        fprintf(out, "\\%c", (int)code);
    else if (code == '\n' || code == '\r' || code == '\t')
        fputs(text_spell(code, false).text, out);
    else if (code <= 0xffff)
        fprintf(out, "\\u%04x", code);
    else
        fprintf(out, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
}

void quote_json(FILE *out, const char *text, size_t size)
{
    putc_unlocked('"', out);
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        const struct character character = next_character(text + at, size - at);
        if (character.invalid || character.code == '"' || character.code == '\\' ||
            text_is_hazard(character.code)) {
            fwrite_unlocked(text + written, 1, at - written, out);
            escape_json(out, character);
            written = at + character.size;
        }
        at += character.size;
    }
    fwrite_unlocked(text + written, 1, size - written, out);
    putc_unlocked('"', out);
}

char *quote_inert_copy(const char *text)
{
    const size_t size = strlen(text);
    char *copy = memory_zeroed(size + 1, sizeof(struct spelling));
    char *end = copy;
    for (size_t at = 0; at < size;) {
        const struct character character = next_character(text + at, size - at);
        if (character.invalid || text_is_hazard(character.code))
            end = stpcpy(end, text_spell(character.code, character.invalid).text);
        else
            end = mempcpy(end, text + at, character.size);
        at += character.size;
    }
    return copy;
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_negative_number(const char *text, size_t size)
{
    size_t points = 0;
    for (size_t at = 1; at < size; at++)
        if (!isdigit((unsigned char)text[at]) && (text[at] != '.' || points++))
            return false;
    return text[0] == '-' && size > 1 + points;
}

static bool looks_like_formula(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size && is_one_of(text[at], " \t\r\n"))
        at++;
    return at < size && is_one_of(text[at], "=+-@") && !is_negative_number(text + at, size - at);
}

/* Some spreadsheets split at semicolons and tabs. Empty text is quoted to differ from null. */
static bool needs_quotes(const char *text, size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (text[at] <= ';' && is_one_of(text[at], "\",;\t\r\n"))
            return true;
    return size == 0;
}

void quote_csv(FILE *out, const char *text, size_t size)
{
    const bool quoted = needs_quotes(text, size);
    if (quoted)
        putc_unlocked('"', out);
    if (looks_like_formula(text, size))
        putc_unlocked('\'', out);
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        const struct character character = next_character(text + at, size - at);
        const uint32_t code = character.code;
        const bool kept =
            code == '\t' || code == '\n' || (code == '\r' && at + 1 < size && text[at + 1] == '\n');
        if (code == '"' || character.invalid || (text_is_hazard(code) && !kept)) {
            fwrite_unlocked(text + written, 1, at - written, out);
            fputs(code == '"' ? "\"\"" : text_spell(code, character.invalid).text, out);
            written = at + character.size;
        }
        at += character.size;
    }
    fwrite_unlocked(text + written, 1, size - written, out);
    if (quoted)
        putc_unlocked('"', out);
}

void quote_markdown(FILE *out, const char *text, size_t most)
{
    quote_markdown_bytes(out, text, strlen(text), most);
}

void quote_markdown_bytes(FILE *out, const char *text, size_t size, size_t most)
{
    const bool is_padded = size == 0 || memchr(text, '`', size) || text[0] == ' ';
    fputs(is_padded ? "`` " : "`", out);
    size_t at = 0;
    for (size_t count = 0; at < size && count < most; count++) {
        const struct character character = next_character(text + at, size - at);
        const uint32_t code = character.code;
        /* Two backticks would end the span, and parsers disagree on \\| in a table. */
        const bool is_ambiguous = at + 1 < size && ((code == '`' && text[at + 1] == '`') ||
                                                    (code == '\\' && text[at + 1] == '|'));
        if (character.invalid || is_ambiguous || text_is_hazard(code))
            fputs(text_spell(code, character.invalid || is_ambiguous).text, out);
        else if (code == '|')
            fputs("\\|", out);
        else
            fwrite_unlocked(text + at, 1, character.size, out);
        at += character.size;
    }
    fprintf(out, "%s%s", at < size ? "..." : "", is_padded ? " ``" : "`");
}
