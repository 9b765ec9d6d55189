/* The lines with which a build tool announces its steps. */
#ifndef ANALYZER_READERS_REPORTS_STEP_H
#define ANALYZER_READERS_REPORTS_STEP_H

/* The file or crate that the line says is being made, to be freed; NULL for any other line. */
char *step_target(const char *line);

/* The line after its prefix if it announces a step, else all of it. */
const char *step_after_prefix(const char *line);

#endif
