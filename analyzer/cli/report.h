/* The sections of `passtrace report`. */
#ifndef ANALYZER_CLI_REPORT_H
#define ANALYZER_CLI_REPORT_H

#include "analyzer/cli/grid.h"
#include "analyzer/query/diagnostics.h"
#include "analyzer/query/open_spans.h"
#include "analyzer/query/processes.h"

struct report {
    struct console console;
    bool all;          /* fold nothing for being small or one of many */
    int64_t max_depth; /* the levels of a tree to show; 0 for all */
    struct call_tree passes;
    struct call_tree process_tree;
    process_list processes;
    open_span_list open_spans;
    diagnostic_list diagnostics;
};

void report_header(const struct report *report);

/* What each process that died, or is not known to have ended, was doing. */
void report_open_spans(const struct report *report);

/* Prints the rows of a tree under a heading, and a note if some are folded. */
void report_tree(const struct report *report, const struct call_tree *tree, const struct grid *grid,
                 const char *name_heading);

#endif
