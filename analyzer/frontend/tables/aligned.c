#include "analyzer/frontend/tables/aligned.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/markdown.h"
#include "analyzer/base/text/quote.h"
#include "analyzer/base/text/safe.h"

enum {
    MAX_HELD_ROWS = 1000,
    MAX_HELD_BYTES = 1 << 20,
    MAX_COLUMN_WIDTH = 60, /* a wider cell overflows, and does not pad every other row */
    COLUMN_GAP = 2,
};

struct column {
    size_t width;
    bool has_numbers;
};

struct held_cell {
    char *text;
    size_t size;
    enum cell_type type;
};

struct aligned {
    FILE *out;
    struct column *columns;
    size_t column_count;
    size_t next_column;
    size_t owed_blanks; /* written before the next cell, so that no line ends in blanks */
    bool is_markdown;
    bool has_heading; /* it is printed */
    bool streaming;
    ARRAY(struct held_cell) held;
    size_t held_bytes;
};

struct aligned *aligned_begin(FILE *out, size_t column_count, bool is_markdown)
{
    struct aligned *aligned = memory_zeroed(1, sizeof *aligned);
    aligned->out = out;
    aligned->is_markdown = is_markdown;
    aligned->columns = memory_zeroed(column_count, sizeof *aligned->columns);
    aligned->column_count = column_count;
    return aligned;
}

static void print_markdown(struct aligned *aligned, size_t index, enum cell_type type,
                           const char *text, size_t size)
{
    fputs(index == 0 ? "| " : " | ", aligned->out);
    if (!aligned->has_heading)
        markdown_label(aligned->out, text, size);
    else if (type == CELL_TEXT && size > 0)
        quote_markdown_bytes(aligned->out, text, size, SIZE_MAX);
    else
        fwrite(text, 1, size, aligned->out);
    if (index + 1 < aligned->column_count)
        return;
    fputs(" |\n", aligned->out);
    if (aligned->has_heading)
        return;
    for (size_t i = 0; i < aligned->column_count; i++)
        fputs(aligned->columns[i].has_numbers ? "|--:" : "|:--", aligned->out);
    fputs("|\n", aligned->out);
    aligned->has_heading = true;
}

static void print_padded(struct aligned *aligned, size_t index, const char *text, size_t size)
{
    const struct column *column = &aligned->columns[index];
    const size_t width = text_bytes_width(text, size);
    const size_t padding = width < column->width ? column->width - width : 0;
    if (column->has_numbers)
        aligned->owed_blanks += padding;
    for (; size > 0 && aligned->owed_blanks > 0; aligned->owed_blanks--)
        putc_unlocked(' ', aligned->out);
    text_print_bytes(aligned->out, text, size);
    aligned->owed_blanks += COLUMN_GAP + (column->has_numbers ? 0 : padding);
    if (index + 1 == aligned->column_count) {
        putc_unlocked('\n', aligned->out);
        aligned->owed_blanks = 0;
    }
}

static void print_cell(struct aligned *aligned, size_t index, enum cell_type type, const char *text,
                       size_t size)
{
    if (aligned->is_markdown)
        print_markdown(aligned, index, type, text, size);
    else
        print_padded(aligned, index, text, size);
}

static void release_held(struct aligned *aligned)
{
    for (size_t i = 0; i < aligned->held.count; i++) {
        const struct held_cell *cell = &aligned->held.items[i];
        print_cell(aligned, i % aligned->column_count, cell->type, cell->text, cell->size);
        free(cell->text);
    }
    ARRAY_FREE(&aligned->held);
    aligned->streaming = true;
}

static void hold(struct aligned *aligned, size_t index, enum cell_type type, const char *text,
                 size_t size)
{
    struct column *column = &aligned->columns[index];
    const size_t width = text_bytes_width(text, size);
    if (width > column->width)
        column->width = width < MAX_COLUMN_WIDTH ? width : MAX_COLUMN_WIDTH;
    column->has_numbers |= type == CELL_NUMBER;
    ARRAY_PUSH(&aligned->held, (struct held_cell){memory_copy_text(text, size), size, type});
    aligned->held_bytes += size;
    if (aligned->held.count >= MAX_HELD_ROWS * aligned->column_count ||
        aligned->held_bytes >= MAX_HELD_BYTES)
        release_held(aligned);
}

void aligned_cell(struct aligned *aligned, enum cell_type type, const char *text, size_t size)
{
    const size_t index = aligned->next_column;
    aligned->next_column = (index + 1) % aligned->column_count;
    if (type == CELL_NULL) {
        text = "-";
        size = 1;
    }
    if (aligned->streaming)
        print_cell(aligned, index, type, text, size);
    else
        hold(aligned, index, type, text, size);
}

void aligned_end(struct aligned *aligned)
{
    release_held(aligned);
    if (aligned->is_markdown)
        putc('\n', aligned->out);
    free(aligned->columns);
    free(aligned);
}
