/* Text in GitHub's Markdown that stays text, and is set as code only where it must be. */
#ifndef ANALYZER_BASE_TEXT_MARKDOWN_H
#define ANALYZER_BASE_TEXT_MARKDOWN_H

#include <stdio.h>

/* Any bytes, as a heading or a cell: as they are if they are plain words, else a code span. */
void markdown_label(FILE *out, const char *text, size_t size);

/* Lines without controls, then a blank one: paragraphs if all are plain, else a block of code. */
void markdown_lines(FILE *out, const char *const *lines, size_t count);

#endif
