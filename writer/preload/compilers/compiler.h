/* With PASSTRACE_PASSES, a process that is a known compiler is made to tell its passes. It happens
 * inside the compiler, so wrappers, caches and the build tool see nothing of it. */
#ifndef WRITER_PRELOAD_COMPILERS_COMPILER_H
#define WRITER_PRELOAD_COMPILERS_COMPILER_H

#include "writer/preload/loaded.h"

#include <limits.h>

struct compiler_run {
    const char *program; /* the executable's own name, with links followed */
    int argument_count;
    char **arguments; /* the array that main will get */
};

/* Both are called after the libraries' constructors and before the executable's, with
 * inside_writer set. */
struct compiler {
    bool (*recognizes)(const struct compiler_run *run);
    /* False, with the compiler untouched, if this build of it cannot tell its passes. */
    bool (*start)(const struct compiler_run *run);
};

#define EACH_COMPILER(ROW) ROW(gcc_compiler) ROW(clang_compiler) ROW(rustc_compiler)

#define DECLARE_COMPILER(name) extern const struct compiler name;
EACH_COMPILER(DECLARE_COMPILER)

/* Where this process's trace is, and so where a compiler's own profile belongs. */
bool compiler_trace_directory(char path[PATH_MAX]);

/* A new file there, NAME-PID.ENDING. Its descriptor, or -errno. */
int compiler_create_profile(const char *ending, char path[PATH_MAX]);

/* The first definition among the loaded objects, or NULL. */
void *compiler_symbol(const char *name);

/* Sends the compiler's calls of an imported function to `hook`. False if it imports none such. */
bool compiler_redirect(const char *name, void *hook);

#endif
