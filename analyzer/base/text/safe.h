/* Any bytes as inert text for a terminal, in the locale that setlocale(LC_CTYPE, "") chose.
 *
 * What the locale can print stays. Controls, invalid bytes, invisible formatting characters and
 * whatever else it cannot print are spelled out: \n, \t, \x1b, \u202e. */
#ifndef ANALYZER_BASE_TEXT_SAFE_H
#define ANALYZER_BASE_TEXT_SAFE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Whether the locale can show lines, blocks and the ellipsis. */
bool text_is_utf8(void);

/* For a format that is UTF-8 whatever the user's locale. */
void text_assume_utf8(void);

/* True for a code point that steers a terminal, reorders a line or hides in it. */
bool text_is_hazard(uint32_t code);

struct spelling {
    char text[12];
};

/* How a code point, or a byte that is part of no character, is spelled out. */
struct spelling text_spell(uint32_t code, bool is_byte);

/* The columns that the safe form takes. */
size_t text_width(const char *text);
size_t text_bytes_width(const char *text, size_t size);

/* Writes the safe form, whole. */
void text_print(FILE *out, const char *text);
void text_print_bytes(FILE *out, const char *text, size_t size);

/* Stores the safe form, cut to `columns` with an ellipsis at its end if it is wider, and returns
 * its width. TEXT_FIT_SIZE(columns) bytes are enough; fewer cut it sooner. */
size_t text_fit(char *buffer, size_t buffer_size, const char *text, size_t columns);

#define TEXT_FIT_SIZE(columns) (8 * (columns) + 8)

/* Writes what text_fit() would store, and returns its width. */
size_t text_print_fit(FILE *out, const char *text, size_t columns);

#endif
