/* What `passtrace record` says once the command has ended. */
#ifndef ANALYZER_CLI_RECORD_SUMMARY_H
#define ANALYZER_CLI_RECORD_SUMMARY_H

#include "analyzer/cli/record/child.h"
#include "analyzer/cli/record/directory.h"
#include "analyzer/cli/record/findings.h"

/* False if nothing was recorded. */
bool record_summarize(struct record_directory *directory, const struct child *child,
                      const char *program, const struct record_findings *findings);

/* The commands that read one run, and that compare several. */
void record_suggest_reading(const char *directory, bool is_build);
void record_suggest_comparing(const char *directory);

#endif
