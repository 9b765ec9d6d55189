/* Saves the names of a recording's code. What can be done while the command runs is done then, by a
 * thread that waits for an idle core; the names are the same however far it gets. */
#ifndef ANALYZER_CLI_RECORD_NAMING_H
#define ANALYZER_CLI_RECORD_NAMING_H

#include "analyzer/cli/record/directory.h"
#include "analyzer/cli/record/findings.h"

struct naming;

struct naming *naming_new(struct record_directory *directory);

/* Between these two the directory must be left alone. Neither needs the other. */
void naming_start_early(struct naming *naming);
void naming_stop_early(struct naming *naming);

/* Once the traces are whole. Adds what they lack to the findings, and frees the naming. */
void naming_finish(struct naming *naming, struct record_findings *findings);

#endif
