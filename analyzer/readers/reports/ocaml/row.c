#include "analyzer/readers/reports/ocaml/row.h"

#include <string.h>

enum {
    MIN_DECIMALS = 3, /* -dtimings-precision gives more */
    MEMORY_CELLS = 3,
};

static bool scan_dashes(const char **at)
{
    const char *start = after_blanks(*at);
    const char *end = start;
    while (*end == '-')
        end++;
    if (end == start || *end != ' ')
        return false;
    *at = end;
    return true;
}

static const char *after_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static bool is_fraction_of_time(const char *point)
{
    const char *unit = after_digits(point + 1);
    return unit - point > MIN_DECIMALS && unit[0] == 's' && (unit[1] == ' ' || unit[1] == '\0');
}

bool ocaml_scan_time(const char **at, int64_t *time)
{
    const char *point = after_digits(*at);
    if (*point != '.' || !is_fraction_of_time(point) || !scan_decimal(at, NS_PER_SECOND, time))
        return false;
    scan_text(at, "s");
    /* OxCaml adds how often it read the clock. */
    const char *next = *at;
    int64_t readings = 0;
    if (scan_text(&next, " (") && scan_integer(&next, &readings) && scan_text(&next, ")"))
        *at = next;
    return true;
}

bool ocaml_scan_size(const char **at, int64_t *bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", NULL};
    return is_digit(*after_blanks(*at)) && scan_size(at, units, bytes);
}

const char *ocaml_find_time(const char *text)
{
    for (const char *point = text; (point = strchr(point, '.')) != NULL; point++) {
        if (point == text || !is_digit(point[-1]) || !is_fraction_of_time(point))
            continue;
        while (point > text && is_digit(point[-1]))
            point--;
        return point;
    }
    return NULL;
}

static bool looks_like_time(const char *text)
{
    const size_t size = strspn(text, "0123456789,");
    return size > 4 && text[size - 4] == ',' && starts_with(text + size, "s ");
}

static bool scan_counters(const char **at, struct ocaml_row *row)
{
    const char *start = after_blanks(*at);
    const char *end = *start == '[' ? strstr(start, "] ") : NULL;
    if (end == NULL || !is_digit(end[-1]) || memmem(start, (size_t)(end - start), " = ", 3) == NULL)
        return false;
    row->counters = start;
    *at = end + 1;
    return true;
}

/* OCaml has three cells of memory or none. OxCaml has three, one or none, and then its counters. A
 * dashed cell is too small to show, or in the third column unchanged. */
enum ocaml_match ocaml_row_parse(const char *line, struct ocaml_row *row)
{
    const char *at = after_blanks(line);
    if (!is_digit(*at) && *at != '-')
        return OCAML_NO_ROW;
    *row = (struct ocaml_row){.indent = (size_t)(at - line), .cost = profile_cost_unknown()};
    row->cost.of[PROFILE_TIME] = 0;
    bool has_figure = ocaml_scan_time(&at, &row->cost.of[PROFILE_TIME]);
    if (has_figure && *at == '\0')
        return OCAML_NO_ROW;
    if (!has_figure && !scan_dashes(&at))
        return looks_like_time(at) ? OCAML_DAMAGED_ROW : OCAML_NO_ROW;
    int64_t sizes[MEMORY_CELLS + 1] = {-1, -1, -1, -1};
    size_t count = 0;
    for (; count < COUNT_OF(sizes); count++)
        if (ocaml_scan_size(&at, &sizes[count]))
            has_figure = true;
        else if (!scan_dashes(&at))
            break;
    if (scan_counters(&at, row))
        has_figure = true;
    else if (count > 0 && count != MEMORY_CELLS && sizes[count - 1] < 0)
        count--;
    else if (count == 1)
        return OCAML_DAMAGED_ROW;
    if (!has_figure)
        return OCAML_NO_ROW;
    for (size_t index = 0; index < count && index < MEMORY_CELLS; index++)
        row->cost.of[PROFILE_ALLOC + index] =
            sizes[index] < 0 && index + 1 < MEMORY_CELLS ? 0 : sizes[index];
    row->name = after_blanks(at);
    const bool is_whole = count <= 1 || count == MEMORY_CELLS;
    return is_whole && *row->name != '\0' && ocaml_find_time(row->name) == NULL ? OCAML_ROW
                                                                                : OCAML_DAMAGED_ROW;
}
