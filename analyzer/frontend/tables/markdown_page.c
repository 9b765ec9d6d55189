#include "analyzer/frontend/tables/markdown_page.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/markdown.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/tables/table.h"

#include <string.h>

#define CELL_MARKS MARK_FIGURE MARK_TEXT

static struct {
    FILE *real_output; /* NULL if no page is open */
    char *text;
    size_t size;
} held;

struct converter {
    ARRAY(const char *) headings; /* of the last table, which goes on after a note */
    struct table *table;
    ARRAY(const char *) prose;
};

void markdown_page_begin(void)
{
    text_assume_utf8();
    held.real_output = stdout;
    stdout = memory_checked(open_memstream(&held.text, &held.size));
}

bool markdown_page_is_open(void)
{
    return held.real_output != NULL;
}

static void end_block(struct converter *converter)
{
    if (converter->table != NULL)
        table_end(converter->table);
    converter->table = NULL;
    if (converter->prose.count > 0)
        markdown_lines(stdout, converter->prose.items, converter->prose.count);
    converter->prose.count = 0;
}

/* Cuts the next cell off the line, and gives the mark that ended it: 0 for the last. */
static char *next_cell(char **line, char *mark)
{
    char *cell = *line;
    char *end = cell + strcspn(cell, CELL_MARKS);
    *mark = *end;
    *line = *end != '\0' ? end + 1 : end;
    *end = '\0';
    return cell;
}

static void take_heading(struct converter *converter, char *line)
{
    end_block(converter);
    converter->headings.count = 0;
    if (strpbrk(line, CELL_MARKS) == NULL) {
        fputs("#### ", stdout);
        markdown_label(stdout, line, strlen(line));
        fputs("\n\n", stdout);
        return;
    }
    char mark;
    do
        ARRAY_PUSH(&converter->headings, next_cell(&line, &mark));
    while (mark != '\0');
}

static void take_row(struct converter *converter, char *line)
{
    if (converter->table == NULL) {
        end_block(converter);
        converter->table = table_begin(stdout, TABLE_MARKDOWN, converter->headings.items,
                                       converter->headings.count);
    }
    for (size_t column = 0; column + 1 < converter->headings.count; column++) {
        char mark = *MARK_TEXT;
        const char *cell = strpbrk(line, CELL_MARKS) != NULL ? next_cell(&line, &mark) : "";
        (mark == *MARK_FIGURE ? table_readable : table_text)(converter->table, cell);
    }
    table_text(converter->table, line);
}

static void take_line(struct converter *converter, char *line)
{
    if (*line == *MARK_HEADING) {
        take_heading(converter, line + 1);
    } else if (strpbrk(line, CELL_MARKS) != NULL && converter->headings.count > 0) {
        take_row(converter, line);
    } else if (*line == ' ' && converter->table != NULL) {
        take_row(converter, line + strspn(line, " "));
    } else {
        if (*line == '\0' || converter->table != NULL)
            end_block(converter);
        if (*line != '\0')
            ARRAY_PUSH(&converter->prose, line);
    }
}

void markdown_page_end(void)
{
    if (!markdown_page_is_open())
        return;
    fclose(stdout);
    stdout = held.real_output;
    held.real_output = NULL;
    struct converter converter = {0};
    for (char *rest = held.text; rest != NULL;)
        take_line(&converter, strsep(&rest, "\n"));
    end_block(&converter);
    ARRAY_FREE(&converter.headings);
    ARRAY_FREE(&converter.prose);
    free(held.text);
}
