/* Saves the names of traces' code beside them, so that they outlive the binaries. */
#ifndef ANALYZER_CLI_SYMBOLIZE_H
#define ANALYZER_CLI_SYMBOLIZE_H

#include "analyzer/symbols/symbols.h"

struct head_start {
    struct resolver *resolver;
    const struct code_place *places; /* of further traces, which need not be read again */
    size_t place_count;
};

/* Is shown a trace, whose events may not have been read. */
typedef void trace_visit(void *context, struct trace_reader *reader);

/* The traces are in `directory`. It takes over the resolver. Says what fails; false if the names
 * could not be saved. With `verbose`, also improves the saved names, and says which traces and
 * binaries could not be read. `visit`, unless NULL, is called for each trace that opens. */
bool symbolize_directory(const char *directory, char *const *traces, size_t count,
                         struct head_start start, bool verbose, trace_visit *visit, void *context);

#endif
