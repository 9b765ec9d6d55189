/* OCaml's and OxCaml's -dprofile and -dtimings: a tree for each run of the compiler. */
#include "analyzer/readers/reports/ocaml/csv.h"

#include <string.h>

/* Seconds before a word are common in logs, so a row of -dtimings needs a name of OCaml's. */
static bool is_telling(const struct ocaml_row *row)
{
    return row->cost.of[PROFILE_ALLOC] >= 0 || strcmp(row->name, "other") == 0 ||
           strcmp(row->name, "typing") == 0 || strcmp(row->name, "generate") == 0 ||
           starts_with(row->name, "file=");
}

static bool is_sign(const char *line)
{
    struct ocaml_row row;
    return ocaml_row_parse(line, &row) == OCAML_ROW ? is_telling(&row)
                                                    : ocaml_csv_header(line) == line;
}

static bool names_source(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix != NULL && (strcmp(suffix, ".ml") == 0 || strcmp(suffix, ".mli") == 0);
}

static const char *own_text(const char *line)
{
    const char *start = ocaml_find_time(line);
    if (start != NULL && start == after_blanks(line))
        return start;
    start = start != NULL ? start : scan_find(line, "----- ", '-');
    if (start == NULL)
        return ocaml_csv_header(line);
    while (*start == '-' && start > line && start[-1] == '-')
        start--;
    struct ocaml_row row;
    return ocaml_row_parse(start, &row) == OCAML_ROW && (is_telling(&row) || names_source(row.name))
               ? start
               : NULL;
}

/* Part of a row, after another job's text. */
static bool has_cells(const char *line)
{
    return ocaml_find_time(line) != NULL || strstr(line, "B ---") != NULL;
}

static void parse(struct text_input *input)
{
    struct ocaml_tree tree = ocaml_tree_begin(input);
    struct ocaml_csv csv = {0};
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        struct ocaml_row row;
        const enum ocaml_match match = ocaml_row_parse(line, &row);
        if (match == OCAML_ROW)
            ocaml_tree_add(&tree, &row);
        else if (ocaml_csv_read(&csv, &tree, line))
            continue;
        else if (match == OCAML_DAMAGED_ROW || (input->thread != NULL && has_cells(line)))
            text_fault(input, TEXT_BAD_ROW,
                       "expected a time such as 0.123s, three sizes or none, and a name");
    }
    ocaml_tree_end(&tree);
    ocaml_csv_free(&csv);
}

TEXT_FORMAT(ocaml, "ocaml", "cpu", is_sign, parse, .own_text = own_text,
            .first_column = ocaml_csv_first_title);
