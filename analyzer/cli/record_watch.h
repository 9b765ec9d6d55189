/* Folds the ring files of a recorded command's processes as they end. */
#ifndef ANALYZER_CLI_RECORD_WATCH_H
#define ANALYZER_CLI_RECORD_WATCH_H

#include "analyzer/cli/record_child.h"
#include "analyzer/cli/record_directory.h"

/* Returns once the command has ended and all that can be folded is. Says what could not be. */
void record_watch(struct record_directory *directory, struct child *child);

#endif
