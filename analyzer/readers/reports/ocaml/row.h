/* A row of a profile of OCaml or OxCaml, and its cells. */
#ifndef ANALYZER_READERS_REPORTS_OCAML_ROW_H
#define ANALYZER_READERS_REPORTS_OCAML_ROW_H

#include "analyzer/readers/reports/reader.h"

struct ocaml_row {
    size_t indent;
    struct profile_cost cost;
    const char *counters; /* "[reload = 4; spill = 3]" and whatever follows, or NULL */
    const char *name;
};

enum ocaml_match {
    OCAML_NO_ROW,
    OCAML_DAMAGED_ROW,
    OCAML_ROW,
};

/* These move `*at` as those of scan.h do. */
bool ocaml_scan_time(const char **at, int64_t *time);
bool ocaml_scan_size(const char **at, int64_t *bytes);

/* Where the first time such as 0.123s starts, or NULL. */
const char *ocaml_find_time(const char *text);

/* A line of the indented form. The row points into it. */
enum ocaml_match ocaml_row_parse(const char *line, struct ocaml_row *row);

#endif
