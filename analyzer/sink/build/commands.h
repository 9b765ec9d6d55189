/* Groups the processes of a recorded build into commands, and names them (spec/build.md). */
#ifndef ANALYZER_SINK_BUILD_COMMANDS_H
#define ANALYZER_SINK_BUILD_COMMANDS_H

#include "analyzer/base/map.h"
#include "analyzer/sink/build/chain.h"
#include "analyzer/sink/sink.h"

/* A zeroed one is empty. */
struct commands {
    ARRAY(struct program) programs;
    struct map places_by_upid; /* index + 1 */
};

void commands_add(struct commands *commands, uint32_t upid, const struct sink_process *process);

/* Says which program started this one, or became it by `exec`. That one began earlier. */
void commands_link(struct commands *commands, uint32_t upid, uint32_t starter);

/* If the processes are of a build, writes their commands and its critical path. Frees all. */
void commands_finish(struct commands *commands, struct store *store);

/* Writes rows of `build_critical_path`. */
void commands_store_chain(struct store *store, const chain_jobs *chain, bool is_inferred);

#endif
