/* Makes runs and their trees of passes from rows, in which a parent comes before its children. */
#ifndef ANALYZER_READERS_REPORTS_OCAML_TREE_H
#define ANALYZER_READERS_REPORTS_OCAML_TREE_H

#include "analyzer/readers/reports/ocaml/row.h"

struct ocaml_open_pass {
    size_t indent;
    struct profile_cost cost;
    struct sink_total total;
    int64_t children;
    int64_t children_dur;
    bool has_other;
};

struct ocaml_tree {
    struct text_input *input;
    ARRAY(struct ocaml_open_pass) open;
    struct profile_cost whole; /* the sum of the top level */
    int64_t heap_mark;         /* what a dashed last column stands for */
    size_t root_indent;
    size_t roots;
    bool lacks_rows;        /* a pass of this run is more than its children and `other` */
    bool may_hold_two_runs; /* the run before this one */
};

struct ocaml_tree ocaml_tree_begin(struct text_input *input);
void ocaml_tree_add(struct ocaml_tree *tree, struct ocaml_row *row);

/* Ends a run that is still open, with a warning. */
void ocaml_tree_cut(struct ocaml_tree *tree);
void ocaml_tree_end(struct ocaml_tree *tree);

#endif
