/* Stacks as a tree of functions' names. Row 0 is the root, and its children are groups, whose
 * `name` is a call path's id or 0; under each lie its outermost functions. Siblings are adjacent,
 * and so are all the descendants of a row, which begin with its children. */
#ifndef ANALYZER_SINK_DIGEST_FUNCTIONS_H
#define ANALYZER_SINK_DIGEST_FUNCTIONS_H

#include "analyzer/sink/digest/columns.h"
#include "analyzer/sink/digest/source.h"

enum function_column {
    FUNCTION_NAME,
    FUNCTION_TO_CHILDREN, /* the rows from it to its first child; 0 if it has none */
    FUNCTION_CHILDREN,
    FUNCTION_DESCENDANTS,
    FUNCTION_FIGURES, /* for each figure its total, then its self */
};

/* Unless `by_path`, there is one group. */
struct columns digest_functions(const struct digest_source *source, bool by_path);

#endif
