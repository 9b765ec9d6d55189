#include "analyzer/frontend/measure_help.h"

#include "analyzer/model/measure.h"

void measures_print_help(FILE *out)
{
    fputs("Measures:\n", out);
    EACH_MEASURE (measure)
        fprintf(out, "  %-13s %c %s\n", measure->name,
                measure_has_key(measure, BY_FUNCTION) ? '*' : ' ', measure->meaning);
    fputs("Functions, lines and stacks have those with a *. Names have them all, and the\n"
          "program's own counters.\n",
          out);
}
