#include "analyzer/readers/reports/ocaml/csv.h"

#include "analyzer/base/memory.h"

#include <string.h>

enum column {
    TIME,
    ALLOC,
    TOP_HEAP,
    ABS_TOP_HEAP,
    COUNTERS,
};

const char ocaml_csv_first_title[] = "pass name";
static const char *const titles[OCAML_CSV_COLUMNS] = {"time", "alloc", "top-heap",
                                                      "absolute-top-heap", "counters"};

/* 0 unless a header starts here. */
static char separator_of(const char *at)
{
    scan_text(&at, "\"");
    if ((*at != 'p' && *at != 'P') ||
        strncasecmp(at, ocaml_csv_first_title, strlen(ocaml_csv_first_title)) != 0)
        return 0;
    at += strlen(ocaml_csv_first_title);
    scan_text(&at, "\"");
    at += strspn(at, " ");
    if (*at == '\0' || strchr(",;\t|", *at) == NULL)
        return 0;
    for (size_t index = 0; index < COUNT_OF(titles); index++)
        if (strncasecmp(at + 1 + strspn(at + 1, " \""), titles[index], strlen(titles[index])) == 0)
            return *at;
    return 0;
}

const char *ocaml_csv_header(const char *line)
{
    const char *start = scan_find(line, ocaml_csv_first_title, 'p');
    if (start == NULL && strchr(line, 'N') != NULL)
        start = strcasestr(line, ocaml_csv_first_title);
    if (start != NULL && start > line && start[-1] == '"')
        start--;
    return start != NULL && separator_of(start) != 0 ? start : NULL;
}

static void read_header(struct ocaml_csv *csv)
{
    csv->width = csv->fields.count;
    csv->path_sizes.count = 0;
    for (size_t column = 0; column < COUNT_OF(titles); column++) {
        csv->places[column] = 0;
        for (size_t place = 1; place < csv->fields.count; place++)
            if (strcasecmp(csv->fields.items[place], titles[column]) == 0)
                csv->places[column] = place;
    }
}

static const char *cell(const struct ocaml_csv *csv, enum column column)
{
    const size_t place = csv->places[column];
    return place != 0 && place < csv->fields.count ? csv->fields.items[place] : "";
}

/* An empty cell is too small to show, or for the heap's top unchanged. */
static bool parse_cells(const struct ocaml_csv *csv, struct ocaml_row *row)
{
    static const enum profile_column costs[] = {PROFILE_TIME, PROFILE_ALLOC, PROFILE_TOP_HEAP,
                                                PROFILE_ABS_TOP_HEAP};
    row->cost = profile_cost_unknown();
    for (enum column column = TIME; column <= ABS_TOP_HEAP; column++) {
        const char *at = cell(csv, column);
        int64_t *value = &row->cost.of[costs[column]];
        if (column == TIME || (csv->places[column] != 0 && column != ABS_TOP_HEAP))
            *value = 0;
        /* What is left for `other` can be a little below zero. */
        const bool is_negative = scan_text(&at, "-");
        if (*at != '\0' &&
            (!(column == TIME ? ocaml_scan_time : ocaml_scan_size)(&at, value) || *at != '\0'))
            return false;
        *value = is_negative ? 0 : *value;
    }
    row->counters = *cell(csv, COUNTERS) != '\0' ? cell(csv, COUNTERS) : NULL;
    return csv->fields.count <= csv->width;
}

/* A file's name has slashes too, so a row's own name is what follows the path of an earlier row. */
static void add_row(struct ocaml_csv *csv, struct ocaml_tree *tree, struct ocaml_row *row)
{
    const char *path = csv->fields.items[0];
    size_t shared = 0;
    while (csv->path != NULL && path[shared] != '\0' && path[shared] == csv->path[shared])
        shared++;
    while (csv->path_sizes.count > 0 &&
           (*ARRAY_LAST(&csv->path_sizes) > shared || path[*ARRAY_LAST(&csv->path_sizes)] != '/'))
        csv->path_sizes.count--;
    const char *own = csv->path_sizes.count > 0 ? path + *ARRAY_LAST(&csv->path_sizes) + 1 : path;
    const size_t size = strlen(own);
    char *name = memory_copy_text(own, size > 1 && own[size - 1] == '/' ? size - 1 : size);
    if (strstr(name, "//") != NULL && csv->path_sizes.count == 0)
        text_fault(tree->input, TEXT_CUT_REPORT, "the row of this pass's file is not above it");
    row->name = name;
    row->indent = csv->path_sizes.count;
    ocaml_tree_add(tree, row);
    free(name);
    free(csv->path);
    csv->path = memory_format("%s", path);
    ARRAY_PUSH(&csv->path_sizes, strlen(path));
}

bool ocaml_csv_read(struct ocaml_csv *csv, struct ocaml_tree *tree, char *line)
{
    const char separator = separator_of(after_blanks(line));
    if (separator != 0) {
        ocaml_tree_cut(tree);
        csv->separator = separator;
    } else if (csv->separator == 0 || strchr(line, csv->separator) == NULL ||
               (tree->input->thread == NULL && csv->path_sizes.count > 0 &&
                strstr(line, "file=") == NULL)) {
        /* After a table's last row, other text may have commas too. */
        return false;
    }
    fields_split(line, csv->separator, &csv->fields);
    struct ocaml_row row = {0};
    if (separator != 0) {
        read_header(csv);
    } else if (csv->fields.count == 0) {
        return true;
    } else if (!parse_cells(csv, &row)) {
        text_fault(tree->input, TEXT_BAD_ROW,
                   "expected the header's columns: a time such as 0.123s, and sizes such as 1.5MB");
    } else {
        add_row(csv, tree, &row);
    }
    return true;
}

void ocaml_csv_free(struct ocaml_csv *csv)
{
    ARRAY_FREE(&csv->fields);
    ARRAY_FREE(&csv->path_sizes);
    free(csv->path);
}
