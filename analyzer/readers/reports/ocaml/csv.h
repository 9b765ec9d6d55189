/* OxCaml's -dump-into-csv: a header, then a row for each pass, named by its path. */
#ifndef ANALYZER_READERS_REPORTS_OCAML_CSV_H
#define ANALYZER_READERS_REPORTS_OCAML_CSV_H

#include "analyzer/readers/reports/fields.h"
#include "analyzer/readers/reports/ocaml/tree.h"

enum {
    OCAML_CSV_COLUMNS = 5
};

extern const char ocaml_csv_first_title[];

/* A zeroed one has seen no header. */
struct ocaml_csv {
    char separator;
    field_list fields;
    size_t width;
    size_t places[OCAML_CSV_COLUMNS]; /* 0 for a column that it lacks */
    char *path;                       /* of the latest row */
    ARRAY(size_t) path_sizes;         /* of that row and those that it is in */
};

/* Where the header starts in the line, or NULL. */
const char *ocaml_csv_header(const char *line);

/* False, and the line is unchanged, unless it belongs to a table. */
bool ocaml_csv_read(struct ocaml_csv *csv, struct ocaml_tree *tree, char *line);

void ocaml_csv_free(struct ocaml_csv *csv);

#endif
