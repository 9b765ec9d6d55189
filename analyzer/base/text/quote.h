/* Any bytes as a JSON string or a CSV field: valid UTF-8 that is inert on a terminal. */
#ifndef ANALYZER_BASE_TEXT_QUOTE_H
#define ANALYZER_BASE_TEXT_QUOTE_H

#include <stdio.h>

/* A parser gets valid text back exactly; an invalid byte comes back as the text \xNN. */
void quote_json(FILE *out, const char *text, size_t size);

/* Tabs and line breaks are kept; other controls and invalid bytes are spelled out. Text that a
 * spreadsheet would run as a formula gets an apostrophe first. */
void quote_csv(FILE *out, const char *text, size_t size);

/* A code span for a cell of a table, in which nothing is markup, a link or a mention. Controls and
 * invalid bytes are spelled out. Text of more than `most` characters is cut. */
void quote_markdown(FILE *out, const char *text, size_t most);
void quote_markdown_bytes(FILE *out, const char *text, size_t size, size_t most);

/* For a format without quoting: a copy, to be freed, with controls and invalid bytes spelled out.
 */
char *quote_inert_copy(const char *text);

#endif
