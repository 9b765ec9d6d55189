/* Standard output as a page for people: its width, and emphasis where a terminal shows it. */
#ifndef ANALYZER_FRONTEND_TABLES_CONSOLE_H
#define ANALYZER_FRONTEND_TABLES_CONSOLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct console {
    size_t width;  /* COLUMNS, else the terminal's, else 80 */
    bool cuts;     /* false in a file or a pipe without COLUMNS, where names stay whole */
    bool is_brief; /* functions' names are shortened even where nothing else is cut */
    bool styled;
    bool utf8;
    bool is_markdown; /* see markdown_page.h */
};

enum console_style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_ALERT,
};

struct console console_detect(void);
void console_style(const struct console *console, enum console_style style);

/* Starts the heading of a table, or its title. STYLE_PLAIN ends it. */
void console_heading(const struct console *console);

/* A cell of a row or a heading, and the gap after it; each returns the columns that it took.
 * A figure is right-aligned and never cut. The row's last cell is printed as any other text. */
int console_figure(const struct console *console, int width, const char *text);
int console_word(const struct console *console, int width, const char *text);

/* Prints any text from column `column`, cut at the edge, and returns the column after it. */
size_t console_text(const struct console *console, size_t column, const char *text);

/* The same, but its start gives way: the end of a path or a chain says most. */
void console_path(const struct console *console, size_t column, const char *text);

/* Prints a name and, unless it is NULL, its detail; ends the line. */
void console_name(const struct console *console, size_t column, const char *name,
                  const char *detail);

/* The same for a function, whose name is shortened before it is cut. */
void console_function(const struct console *console, size_t column, const char *function,
                      const char *detail);

/* Says how many rows a limit hides, if any. */
void console_note_more_rows(const struct console *console, int64_t count);

/* A faint line that tells what is not shown. Its arguments may be any bytes. */
void console_note(const struct console *console, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
