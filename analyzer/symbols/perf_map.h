/* Names for generated code, from the map that a runtime writes as /tmp/perf-PID.map. They are kept
 * like a binary's, in a module of that path whose build id is the recording's. */
#ifndef ANALYZER_SYMBOLS_PERF_MAP_H
#define ANALYZER_SYMBOLS_PERF_MAP_H

#include "analyzer/symbols/symbols.h"

static inline bool trace_frame_is_generated(const struct trace_frame *frame)
{
    return frame->module == 0 && frame->function == NULL && frame->offset != 0;
}

/* Adds the names that the process's frames lack, if it has a map here. False if there is a file of
 * that name that cannot be trusted, or has lines that cannot be read; the others are then used. */
bool perf_map_read(struct symbols *symbols, const struct trace_process *process,
                   const char *trace_path, struct error *error);

/* NULL if the process's generated code has no names. */
const struct named_module *perf_map_module(struct symbols *symbols,
                                           const struct trace_process *process);

/* The function that a frame's address is in, or NULL. `module` may be NULL. */
const char *perf_map_function(const struct named_module *module, uint64_t address);

bool perf_map_is_module(const struct named_module *module);

#endif
