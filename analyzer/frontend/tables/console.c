#include "analyzer/frontend/tables/console.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/short_name.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/markdown_page.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_WIDTH = 80,
    BRIEF_WIDTH = 80,
    MARKDOWN_WIDTH = 100, /* for the choice of columns */
    GAP = 2,
    MIN_TEXT_WIDTH = 12, /* on a narrower page, a wrapped line beats one without a name */
};

static size_t stated_width(void)
{
    const char *variable = getenv("COLUMNS");
    const long columns = variable ? strtol(variable, NULL, 10) : 0;
    if (columns > 0)
        return (size_t)columns;
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct console console_detect(void)
{
    if (markdown_page_is_open())
        return (struct console){
            .width = MARKDOWN_WIDTH, .utf8 = text_is_utf8(), .is_markdown = true};
    const size_t width = stated_width();
    const char *terminal = getenv("TERM");
    const char *no_color = getenv("NO_COLOR");
    return (struct console){
        .width = width ? width : DEFAULT_WIDTH,
        .cuts = width > 0,
        .styled = isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
                  !(no_color && *no_color),
        .utf8 = text_is_utf8(),
    };
}

void console_style(const struct console *console, enum console_style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[m",
        [STYLE_HEADING] = "\033[1m",
        [STYLE_FAINT] = "\033[2m",
        [STYLE_ALERT] = "\033[1;31m",
    };
    if (console->styled)
        fputs(sequences[style], stdout);
}

void console_heading(const struct console *console)
{
    if (console->is_markdown)
        fputs(MARK_HEADING, stdout);
    console_style(console, STYLE_HEADING);
}

int console_figure(const struct console *console, int width, const char *text)
{
    const int used = (int)text_width(text);
    const int padding = used < width && !console->is_markdown ? width - used : 0;
    printf("%*s", padding, "");
    text_print(stdout, text);
    fputs(console->is_markdown ? MARK_FIGURE : "  ", stdout);
    return padding + used + GAP;
}

int console_word(const struct console *console, int width, const char *text)
{
    if (console->is_markdown) {
        text_print(stdout, text);
        fputs(MARK_TEXT, stdout);
    } else {
        printf("%*s", width - (int)text_print_fit(stdout, text, (size_t)width) + GAP, "");
    }
    return width + GAP;
}

static size_t room_from(const struct console *console, size_t column)
{
    if (!console->cuts)
        return SIZE_MAX;
    return column + MIN_TEXT_WIDTH < console->width ? console->width - column : MIN_TEXT_WIDTH;
}

size_t console_text(const struct console *console, size_t column, const char *text)
{
    return column + text_print_fit(stdout, text, room_from(console, column));
}

void console_path(const struct console *console, size_t column, const char *text)
{
    static const char cut[] = "...";
    const size_t room = room_from(console, column);
    if (text_width(text) > room) {
        const size_t size = strlen(text);
        const size_t kept = room - strlen(cut);
        text += size > kept ? size - kept : 0;
        while ((*text & 0xc0) == 0x80 || text_width(text) > kept)
            text++;
        fputs(cut, stdout);
    }
    text_print(stdout, text);
}

/* A name gives way to its detail, down to half of the room. */
static size_t room_beside(size_t room, const char *detail)
{
    const size_t detail_width = text_width(detail);
    return room - (detail_width < room / 2 ? detail_width : room / 2);
}

void console_name(const struct console *console, size_t column, const char *name,
                  const char *detail)
{
    if (detail && *detail) {
        const size_t room = room_from(console, column) - 2;
        const size_t used = text_print_fit(stdout, name, room_beside(room, detail));
        fputs("  ", stdout);
        text_print_fit(stdout, detail, room - used);
    } else {
        console_text(console, column, name);
    }
    putchar('\n');
}

void console_function(const struct console *console, size_t column, const char *function,
                      const char *detail)
{
    size_t room = room_from(console, column);
    if (detail && *detail)
        room = room_beside(room - 2, detail);
    char *name = short_name(function, !console->cuts && console->is_brief ? BRIEF_WIDTH : room);
    console_name(console, column, name, detail);
    free(name);
}

void console_note_more_rows(const struct console *console, int64_t count)
{
    if (count > 0)
        console_note(console, "%s more row%s: --limit 0 shows every row.",
                     readable_exact(count).text, plural(count));
}

void console_note(const struct console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format == '\n'; format++)
        putchar('\n');
    char *note = NULL;
    console_style(console, STYLE_FAINT);
    text_print(stdout, memory_checked(vasprintf(&note, format, arguments) >= 0 ? note : NULL));
    free(note);
    console_style(console, STYLE_PLAIN);
    putchar('\n');
    va_end(arguments);
}
