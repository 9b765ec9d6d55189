#include "analyzer/base/text/safe.h"

#include <langinfo.h>
#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

/* The safe form of one character. */
struct glyph {
    char text[16];
    size_t size;
    size_t width;
    size_t consumed;
};

bool text_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

void text_assume_utf8(void)
{
    setlocale(LC_CTYPE, "C"); /* if there is no other: it spells out all but ASCII */
    setlocale(LC_CTYPE, "C.UTF-8");
}

bool text_is_hazard(uint32_t code)
{
    static const struct {
        uint32_t first, last;
    } hazards[] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b},   {0x200d, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < sizeof hazards / sizeof *hazards && code >= hazards[i].first; i++)
        if (code <= hazards[i].last)
            return true;
    return false;
}

struct spelling text_spell(uint32_t code, bool is_byte)
{
    struct spelling spelling;
    if (code == '\n' || code == '\r' || code == '\t')
        snprintf(spelling.text, sizeof spelling.text, "\\%c",
                 code == '\n'   ? 'n'
                 : code == '\r' ? 'r'
                                : 't');
    else if (is_byte || code < 0x80)
        snprintf(spelling.text, sizeof spelling.text, "\\x%02x", code);
    else if (code <= 0xffff)
        snprintf(spelling.text, sizeof spelling.text, "\\u%04x", code);
    else
        snprintf(spelling.text, sizeof spelling.text, "\\U%08x", code);
    return spelling;
}

static struct glyph spelled_glyph(struct spelling spelling, size_t consumed)
{
    const size_t size = strlen(spelling.text);
    struct glyph glyph = {.size = size, .width = size, .consumed = consumed};
    memcpy(glyph.text, spelling.text, size);
    return glyph;
}

static struct glyph next_glyph(const char *text, size_t size)
{
    if (*text >= ' ' && *text <= '~')
        return (struct glyph){.text = {*text}, .size = 1, .width = 1, .consumed = 1};

    wchar_t wide = 0;
    mbstate_t state = {0};
    const size_t consumed = mbrtowc(&wide, text, size, &state);
    if (consumed == 0 || consumed > size)
        return spelled_glyph(text_spell((unsigned char)*text, true), 1);
    const int width = wcwidth(wide);
    if (width < 0 || text_is_hazard((uint32_t)wide))
        return spelled_glyph(text_spell((uint32_t)wide, false), consumed);
    struct glyph glyph = {.size = consumed, .width = (size_t)width, .consumed = consumed};
    memcpy(glyph.text, text, consumed);
    return glyph;
}

size_t text_bytes_width(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        const struct glyph glyph = next_glyph(text + at, size - at);
        width += glyph.width;
        at += glyph.consumed;
    }
    return width;
}

size_t text_width(const char *text)
{
    return text_bytes_width(text, strlen(text));
}

void text_print_bytes(FILE *out, const char *text, size_t size)
{
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        const struct glyph glyph = next_glyph(text + at, size - at);
        if (glyph.text[0] != text[at]) {
            fwrite(text + written, 1, at - written, out);
            fwrite(glyph.text, 1, glyph.size, out);
            written = at + glyph.consumed;
        }
        at += glyph.consumed;
    }
    fwrite(text + written, 1, size - written, out);
}

void text_print(FILE *out, const char *text)
{
    text_print_bytes(out, text, strlen(text));
}

/* How much of a text to keep, and what to put after it. */
struct cut {
    size_t kept;
    const char *ellipsis;
    size_t width; /* of both */
};

static struct cut find_cut(const char *text, size_t columns, size_t room)
{
    const bool utf8 = text_is_utf8();
    const char *ellipsis = utf8 ? "…" : "...";
    size_t ellipsis_width = utf8 ? 1 : 3;
    if (ellipsis_width > columns || strlen(ellipsis) > room) {
        ellipsis = "";
        ellipsis_width = 0;
    }
    struct cut cut = {.ellipsis = ellipsis, .width = ellipsis_width};
    size_t at = 0;
    size_t width = 0;
    for (size_t size = 0; text[at];) {
        const struct glyph glyph = next_glyph(text + at, strnlen(text + at, sizeof glyph.text));
        at += glyph.consumed;
        width += glyph.width;
        size += glyph.size;
        if (width > columns || size > room)
            return cut;
        if (width + ellipsis_width <= columns && size + strlen(ellipsis) <= room) {
            cut.kept = at;
            cut.width = width + ellipsis_width;
        }
    }
    return (struct cut){.kept = at, .ellipsis = "", .width = width};
}

size_t text_fit(char *buffer, size_t buffer_size, const char *text, size_t columns)
{
    const struct cut cut = find_cut(text, columns, buffer_size - 1);
    for (size_t at = 0; at < cut.kept;) {
        const struct glyph glyph = next_glyph(text + at, cut.kept - at);
        buffer = mempcpy(buffer, glyph.text, glyph.size);
        at += glyph.consumed;
    }
    memcpy(buffer, cut.ellipsis, strlen(cut.ellipsis) + 1);
    return cut.width;
}

size_t text_print_fit(FILE *out, const char *text, size_t columns)
{
    const struct cut cut = find_cut(text, columns, SIZE_MAX);
    text_print_bytes(out, text, cut.kept);
    fputs(cut.ellipsis, out);
    return cut.width;
}
