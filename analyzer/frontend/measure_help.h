/* The table of measures, as the help of each command that takes one ends. */
#ifndef ANALYZER_FRONTEND_MEASURE_HELP_H
#define ANALYZER_FRONTEND_MEASURE_HELP_H

#include <stdio.h>

void measures_print_help(FILE *out);

#endif
