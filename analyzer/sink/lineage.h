/* Finds each process's parent, and the program that it replaced (spec/sql.md, "Processes"). */
#ifndef ANALYZER_SINK_LINEAGE_H
#define ANALYZER_SINK_LINEAGE_H

#include "analyzer/base/intern.h"
#include "analyzer/sink/build/commands.h"

/* A zeroed one is empty. */
struct lineage {
    ARRAY(struct relative) relatives;
    struct intern_table machines;
    struct commands commands;
};

void lineage_add(struct lineage *lineage, uint32_t upid, const struct sink_process *process);

/* Writes the links into the processes' rows, and a build's commands, and frees the lineage. */
void lineage_finish(struct lineage *lineage, struct store *store);

#endif
