/* What terminals, editors and CI systems add to a line. */
#ifndef ANALYZER_READERS_REPORTS_DECORATION_H
#define ANALYZER_READERS_REPORTS_DECORATION_H

#include "analyzer/readers/reports/prefix.h"

/* Changes the line, and returns what follows its clocks. A step that comes with one is added to the
 * label. */
char *without_decoration(char *line, struct job_label *label);

#endif
