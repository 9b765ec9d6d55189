#include "tui/terminal/draw.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/command.h"
#include "tui/terminal/terminal.h"

enum {
    WIDEST_TEXT = 2048
};

struct pen pen_at_line(int line)
{
    return (struct pen){.line = line, .end = COLS};
}

int pen_room(const struct pen *pen)
{
    return pen->end > pen->column ? pen->end - pen->column : 0;
}

void draw_text(struct pen *pen, enum style style, const char *text)
{
    char fitted[TEXT_FIT_SIZE(WIDEST_TEXT)];
    size_t width = text_fit(fitted, sizeof fitted, text, (size_t)pen_room(pen));
    attrset((int)style_attributes(style));
    mvaddstr(pen->line, pen->column, fitted);
    pen->column += (int)width;
}

FILE *writing_begin(struct writing *writing)
{
    *writing = (struct writing){0};
    writing->out = open_memstream(&writing->text, &writing->size);
    if (writing->out == NULL) {
        terminal_leave();
        command_say("out of memory");
        exit(EXIT_UNUSABLE);
    }
    return writing->out;
}

char *writing_end(struct writing *writing)
{
    fclose(writing->out);
    return writing->text != NULL ? writing->text : memory_copy_text("", 0);
}

char *safe_copy(const char *text)
{
    struct writing writing;
    text_print(writing_begin(&writing), text);
    return writing_end(&writing);
}

char *safe_lines(const char *text)
{
    struct writing writing;
    FILE *out = writing_begin(&writing);
    for (;; text++) {
        const size_t size = strcspn(text, "\n");
        text_print_bytes(out, text, size);
        text += size;
        if (*text == '\0')
            return writing_end(&writing);
        fputc('\n', out);
    }
}

/* The end of the longest start of the safe text's first line that fits in `columns`. */
static const char *skip_columns(const char *text, size_t columns)
{
    for (;;) {
        wchar_t character = 0;
        int size = mbtowc(&character, text, MB_CUR_MAX);
        if (size <= 0 || character == L'\n' || (size_t)wcwidth(character) > columns)
            return text;
        columns -= (size_t)wcwidth(character);
        text += size;
    }
}

void draw_tail(struct pen *pen, enum style style, const char *text)
{
    size_t width = text_width(text);
    char *safe = width > (size_t)pen_room(pen) ? safe_copy(text) : NULL;
    if (safe != NULL) {
        draw_text(pen, style, style_glyphs()->ellipsis);
        /* One more, in case the cut falls inside a wide character. */
        text = skip_columns(safe, width - (size_t)pen_room(pen) + 1);
    }
    draw_text(pen, style, text);
    free(safe);
}

void draw_repeated(struct pen *pen, enum style style, const char *glyph, int count)
{
    attrset((int)style_attributes(style));
    for (; count > 0 && pen_room(pen) > 0; count--)
        mvaddstr(pen->line, pen->column++, glyph);
}

void draw_right_aligned(struct pen *pen, enum style style, const char *text, int width)
{
    draw_repeated(pen, style, " ", width - (int)text_width(text));
    draw_text(pen, style, text);
}

void draw_bar(struct pen *pen, enum style style, double share, int width)
{
    int steps = (int)((share < 1 ? share : 1) * width * BAR_STEPS + 0.5);
    for (int cell = 0; cell < width; cell++) {
        int filled = steps < BAR_STEPS ? steps : BAR_STEPS;
        draw_repeated(pen, style, style_glyphs()->bar[filled], 1);
        steps -= filled;
    }
}

/* Breaks after a space, if there is one in the line's second half. */
static const char *find_line_end(const char *text)
{
    const char *end = skip_columns(text, (size_t)COLS);
    if (*end == '\0' || *end == '\n')
        return end;
    size_t half = (size_t)(end - text) / 2;
    const char *space = memrchr(end - half, ' ', half);
    return space != NULL ? space + 1 : end;
}

int draw_wrapped(struct area area, enum style style, const char *safe_text, int first_line)
{
    int count = 0;
    for (; *safe_text != '\0'; count++) {
        const char *end = find_line_end(safe_text);
        if (end == safe_text && *end != '\n')
            break; /* a wide character on a screen of one column */
        if (count >= first_line && count - first_line < area.height) {
            struct pen pen = pen_at_line(area.top + count - first_line);
            draw_repeated(&pen, style, " ", COLS);
            mvaddnstr(pen.line, 0, safe_text, (int)(end - safe_text));
        }
        safe_text = *end == '\n' ? end + 1 : end;
    }
    return count;
}

void draw_not_known(struct pen pen, bool with_words)
{
    static const char words[] = "not known";
    const char *hatching = text_is_utf8() ? "╱" : "/";
    const int spare = pen_room(&pen) - (int)strlen(words);
    if (with_words && spare >= 0) {
        draw_repeated(&pen, STYLE_DIM, hatching, spare / 2);
        draw_text(&pen, STYLE_DIM, words);
    }
    draw_repeated(&pen, STYLE_DIM, hatching, pen_room(&pen));
}
