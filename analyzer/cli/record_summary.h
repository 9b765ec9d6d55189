/* What `passtrace record` says once the command has ended. */
#ifndef ANALYZER_CLI_RECORD_SUMMARY_H
#define ANALYZER_CLI_RECORD_SUMMARY_H

#include "analyzer/cli/record_child.h"
#include "analyzer/cli/record_directory.h"

void record_summarize(struct record_directory *directory, const struct child *child,
                      const char *program);

#endif
