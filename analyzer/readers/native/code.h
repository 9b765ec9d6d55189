/* Gives the sink a trace's modules, frames and stacks, with their names. */
#ifndef ANALYZER_READERS_NATIVE_CODE_H
#define ANALYZER_READERS_NATIVE_CODE_H

#include "analyzer/readers/native/ocaml_runtime.h"
#include "analyzer/sink/sink.h"
#include "analyzer/symbols/symbols.h"

struct traced_module {
    struct named_module *named; /* NULL if the trace lacks it */
    uint32_t id;                /* the sink's */
    const char *problem;
};

struct native_code {
    struct sink *sink;
    struct symbols *symbols;
    const struct trace_process *process;
    ARRAY(struct traced_module) modules;  /* by the trace's id */
    ARRAY(uint32_t) frames;               /* the sink's by the trace's id */
    size_t stack_count;                   /* that the sink has, with stack 0 */
    const struct named_module *generated; /* may be NULL */
    struct ocaml_runtime ocaml;
};

/* Feeds those that the sink does not have yet. Its stacks get the trace's ids. */
void native_code_feed(struct native_code *code, const char *trace_path, uint32_t upid);

/* The id if the trace has such a stack, else 0. */
static inline uint32_t native_code_stack(const struct native_code *code, uint64_t stack)
{
    return stack < code->process->stack_count ? (uint32_t)stack : 0;
}

/* The sink's name for a span: a traced function's own, and any other as it is. */
uint32_t native_code_name(struct native_code *code, const char *name);

/* Reports the binaries that were missed, and frees the rest. */
void native_code_end(struct native_code *code);

#endif
