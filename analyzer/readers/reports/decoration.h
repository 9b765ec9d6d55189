/* What terminals, editors and CI systems add to a line. */
#ifndef ANALYZER_READERS_REPORTS_DECORATION_H
#define ANALYZER_READERS_REPORTS_DECORATION_H

/* Changes the line, and returns the place in it where the tool's own text starts. */
char *without_decoration(char *line);

#endif
