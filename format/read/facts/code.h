/* The facts that lead from an allocation to code: modules, frames, stacks and live samples. */
#ifndef FORMAT_READ_FACTS_CODE_H
#define FORMAT_READ_FACTS_CODE_H

#include "format/read/reader.h"
#include "format/read/texts.h"

/* Starts zeroed. */
struct code_facts {
    LIST(struct trace_module) modules;
    LIST(struct trace_frame) frames;
    LIST(struct trace_stack) stacks;
    LIST(struct trace_live_sample) live_samples;
};

/* Skips other kinds, and records that make no sense. False for lack of memory. */
bool code_facts_take(struct code_facts *facts, struct texts *texts, const struct record *record);

void code_facts_publish(const struct code_facts *facts, struct trace_process *process);
void code_facts_release(struct code_facts *facts);

#endif
