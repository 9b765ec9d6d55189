#include "analyzer/export/html/sheet.h"

#include "analyzer/base/memory.h"

#include <math.h>

enum {
    LEADING_ROWS = 50,
    CHANGE_WEIGHT = 20, /* a change of 1% of the whole matters as much as a row of 20% */
};

struct rank {
    double share;
    size_t row;
};

int64_t *sheet_add_column(struct sheet *sheet, struct sheet_column column)
{
    column.figures = memory_zeroed(sheet->rows.count + 1, sizeof *column.figures);
    ARRAY_PUSH(&sheet->columns, column);
    return column.figures;
}

int64_t *sheet_add_measure(struct sheet *sheet, const struct measure *measure,
                           enum column_role role, int64_t whole)
{
    return sheet_add_column(sheet, (struct sheet_column){measure->name, measure->meaning,
                                                         measure->unit, role, .whole = whole});
}

static bool tells_something(const struct sheet *sheet, const struct sheet_column *column)
{
    for (size_t row = 0; row < sheet->rows.count; row++)
        if (column->figures[row] != QUERY_UNKNOWN &&
            (column->figures[row] != 0 || column->role >= ROLE_OLD))
            return true;
    return false;
}

static void drop_empty_columns(struct sheet *sheet)
{
    size_t kept = 0;
    bool follows_old = false;
    for (size_t i = 0; i < sheet->columns.count; i++) {
        const struct sheet_column column = sheet->columns.items[i];
        if (follows_old || tells_something(sheet, &column))
            sheet->columns.items[kept++] = column;
        else
            free(column.figures);
        follows_old = column.role == ROLE_OLD;
    }
    sheet->columns.count = kept;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct rank *left = a;
    const struct rank *right = b;
    if (left->share != right->share)
        return left->share > right->share ? -1 : 1;
    return left->row < right->row ? -1 : 1;
}

/* A parent gets the share of its largest child, and so comes before it. */
static struct rank *rank_rows(const struct sheet *sheet)
{
    struct rank *ranks = memory_zeroed(sheet->rows.count + 1, sizeof *ranks);
    for (size_t row = sheet->rows.count; row-- > 0;) {
        ranks[row].row = row;
        if (sheet->is_ranked && row < LEADING_ROWS)
            ranks[row].share = INFINITY;
        for (size_t i = 0; i < sheet->columns.count; i++) {
            const struct sheet_column *column = &sheet->columns.items[i];
            const double weight = column->role == ROLE_CHANGE ? CHANGE_WEIGHT : 1;
            if (column->role != ROLE_CHANCE && column->whole > 0 &&
                column->figures[row] != QUERY_UNKNOWN)
                ranks[row].share =
                    fmax(ranks[row].share,
                         weight * fabs((double)column->figures[row]) / (double)column->whole);
        }
        const uint32_t parent = sheet->rows.items[row].parent;
        if (parent != 0)
            ranks[parent - 1].share = fmax(ranks[parent - 1].share, ranks[row].share);
    }
    qsort(ranks, sheet->rows.count, sizeof *ranks, compare_ranks);
    return ranks;
}

static void put_columns(struct page *page, const struct sheet *sheet)
{
    static const char *const roles[] = {"", "width", "self", "old", "change", "chance"};
    size_t count = 0;
    for (size_t i = 0; i < sheet->columns.count; i++) {
        const struct sheet_column *column = &sheet->columns.items[i];
        page_begin_item(page, &count);
        page_put_text(page, column->name);
        page_add_text(page, column->meaning);
        fprintf(page->out, ",\"%s\",\"%s\"", page_unit(column->unit), roles[column->role]);
        page_add_figure(page, column->whole);
        putc(']', page->out);
    }
}

/* Returns how many there was room for. */
static size_t put_rows(struct page *page, const struct sheet *sheet, const int64_t *children)
{
    struct rank *ranks = rank_rows(sheet);
    int64_t *numbers = memory_zeroed(sheet->rows.count + 1, sizeof *numbers); /* on the page */
    size_t count = 0;
    while (count < sheet->rows.count && page_has_room(page)) {
        const size_t index = ranks[count].row;
        const struct sheet_row *row = &sheet->rows.items[index];
        page_begin_item(page, &count);
        numbers[index + 1] = (int64_t)count;
        put_integer(page->out, numbers[row->parent]);
        page_add_text(page, row->name);
        page_add_text(page, row->note);
        page_add_figure(page, row->overlaps);
        page_add_figure(page, children[index + 1]);
        for (size_t i = 0; i < sheet->columns.count; i++)
            page_add_figure(page, sheet->columns.items[i].figures[index]);
        putc(']', page->out);
    }
    free(numbers);
    free(ranks);
    return count;
}

static void put_sheet(struct page *page, const struct sheet *sheet)
{
    int64_t *children = memory_zeroed(sheet->rows.count + 1, sizeof *children);
    for (size_t row = 0; row < sheet->rows.count; row++)
        children[sheet->rows.items[row].parent]++;
    fprintf(page->out, "{\"section\":\"%s\",\"words\":[", sheet->section);
    page_put_text(page, sheet->title);
    page_add_text(page, sheet->noun);
    page_add_text(page, sheet->remark);
    fputs("],\"columns\":[", page->out);
    put_columns(page, sheet);
    fputs("],\"rows\":[", page->out);
    const size_t shown = put_rows(page, sheet, children);
    fprintf(page->out, "],\"roots\":%lld,\"left\":%zu,\"more\":%d},\n", (long long)children[0],
            sheet->rows.count - shown, sheet->has_more);
    free(children);
}

void sheet_put(struct page *page, struct sheet *sheet, long bytes)
{
    drop_empty_columns(sheet);
    page_allow(page, bytes);
    if (sheet->columns.count > 0)
        put_sheet(page, sheet);
    for (size_t i = 0; i < sheet->columns.count; i++)
        free(sheet->columns.items[i].figures);
    ARRAY_FREE(&sheet->columns);
    ARRAY_FREE(&sheet->rows);
}
