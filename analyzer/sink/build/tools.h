/* What a command line says of its place in a build (spec/build.md, "Commands"). */
#ifndef ANALYZER_SINK_BUILD_TOOLS_H
#define ANALYZER_SINK_BUILD_TOOLS_H

#include <stddef.h>

enum tool_kind {
    TOOL_OTHER,
    TOOL_RUNNER, /* starts a build's commands: make, ninja, cargo */
    TOOL_MAKER,  /* compiles, assembles, links or archives */
};

/* Each text is NULL where the words do not tell it. */
struct tool_use {
    enum tool_kind kind;
    char *name; /* the crate, the only source or the output */
    char *source;
    char *output;
    char *response_file;
};

struct tool_use tool_use_of(const char *const *words, size_t count);
void tool_use_free(struct tool_use *use);

#endif
