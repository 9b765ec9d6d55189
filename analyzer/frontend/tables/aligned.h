/* The forms of a table for people: padded with blanks, or in Markdown. It holds back the first
 * rows to see how wide the columns are and which have numbers, then streams. */
#ifndef ANALYZER_FRONTEND_TABLES_ALIGNED_H
#define ANALYZER_FRONTEND_TABLES_ALIGNED_H

#include <stdbool.h>
#include <stdio.h>

enum cell_type {
    CELL_NULL,
    CELL_NUMBER,
    CELL_TEXT,
};

struct aligned;

/* The first row of cells is the heading. */
struct aligned *aligned_begin(FILE *out, size_t column_count, bool is_markdown);
void aligned_cell(struct aligned *aligned, enum cell_type type, const char *text, size_t size);
void aligned_end(struct aligned *aligned);

#endif
