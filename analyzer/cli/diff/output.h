/* Prints what `passtrace diff` found. */
#ifndef ANALYZER_CLI_DIFF_OUTPUT_H
#define ANALYZER_CLI_DIFF_OUTPUT_H

#include "analyzer/frontend/diff_verdict.h"
#include "analyzer/frontend/tables/table.h"

void finding_print_table(const struct finding *finding);
void finding_print_markdown(const struct finding *finding);
void findings_print_rows(const struct finding *findings, size_t count, enum table_format format);

#endif
