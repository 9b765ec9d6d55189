/* The graph of a build.ninja, read from its text so that nothing runs in the build tree. */
#ifndef ANALYZER_READERS_REPORTS_NINJA_GRAPH_H
#define ANALYZER_READERS_REPORTS_NINJA_GRAPH_H

#include "analyzer/base/intern.h"
#include "analyzer/sink/build/chain.h"
#include "format/error.h"

struct graph {
    struct intern_table files;
    struct map makers;         /* by file: the index of the statement that makes it, plus 1 */
    ARRAY(uint32_t) inputs;    /* files, of one statement after another */
    ARRAY(size_t) inputs_ends; /* by statement */
};

/* Spells a path as `files` has it, in place: Windows' backslashes become slashes. Returns it. */
char *graph_normalize(char *path);

/* Reads `directory`/build.ninja and the files that it includes. Free the graph either way. */
bool graph_read(struct graph *graph, const char *directory, struct error *error);
void graph_free(struct graph *graph);

/* Keeps, in order, the jobs with most time in all of which each needs the last. They are named by
 * an output. Fails, and keeps all, if the graph cannot be the one that they ran by. */
bool graph_keep_longest_chain(const struct graph *graph, chain_jobs *jobs, struct error *error);

#endif
