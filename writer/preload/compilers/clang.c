/* clang: LLVM's time-trace profiler runs around each compilation. No option is added, since clang
 * can write its options into its output. */
#include "writer/preload/compilers/compiler.h"

#include "writer/core/common/path_pattern.h"
#include "writer/core/facts.h"
#include "writer/core/notices.h"
#include "writer/preload/preload.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXECUTE "_ZN5clang25ExecuteCompilerInvocationEPNS_16CompilerInstanceE"

enum {
    SHORTEST_ENTRY_US = 500 /* as with -ftime-trace */
};

/* llvm::StringRef */
struct text {
    const char *data;
    size_t size;
};

/* llvm::Error, which is null for success. The padding has it returned in memory, as C++ does. */
struct failure {
    void *payload;
    void *padding[2];
};

static struct {
    bool (*execute)(void *compiler);
    void *(*profiler)(void);
    void (*initialize)(unsigned shortest_us, struct text program, bool is_verbose);
    void (*begin)(struct text name, struct text detail);
    void (*end)(void);
    struct failure (*write)(struct text path, struct text fallback);
    void (*clean_up)(void);
} llvm;

static char pattern[PATH_MAX];

static struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static void write_profile(void)
{
    char path[PATH_MAX];
    const int file =
        path_pattern_create_file(pattern, (struct path_owner){getpid(), facts_program()}, path);
    if (file >= 0) {
        close(file);
        llvm.write(text_of(path), text_of(path));
    }
}

static bool execute_with_profiler(void *compiler)
{
    const bool is_ours = llvm.profiler() == NULL;
    if (is_ours) {
        llvm.initialize(SHORTEST_ENTRY_US, text_of("clang"), false);
        llvm.begin(text_of("ExecuteCompiler"), text_of(""));
    }
    const bool succeeded = llvm.execute(compiler);
    if (is_ours)
        llvm.end();
    write_profile();
    if (is_ours)
        llvm.clean_up();
    return succeeded;
}

static bool recognizes(const struct compiler_run *run)
{
    return strcmp(run->program, "clang") == 0 || fnmatch("clang-[0-9]*", run->program, 0) == 0;
}

static bool start(const struct compiler_run *run)
{
    (void)run;
    if (path_pattern_set(pattern, secure_getenv("PASSTRACE_FILE")) != 0)
        return false;
    char *name = basename(pattern);
    snprintf(name, sizeof pattern - (size_t)(name - pattern), "%%n-%%p.time-trace.json");
    llvm.execute = compiler_symbol(EXECUTE);
    llvm.profiler = compiler_symbol("_ZN4llvm28getTimeTraceProfilerInstanceEv");
    llvm.initialize = compiler_symbol("_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefEb");
    if (llvm.initialize == NULL)
        llvm.initialize = compiler_symbol("_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefE");
    llvm.begin = compiler_symbol("_ZN4llvm22timeTraceProfilerBeginENS_9StringRefES0_");
    llvm.end = compiler_symbol("_ZN4llvm20timeTraceProfilerEndEv");
    llvm.write = compiler_symbol("_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_");
    llvm.clean_up = compiler_symbol("_ZN4llvm24timeTraceProfilerCleanupEv");
    return llvm.execute && llvm.profiler && llvm.initialize && llvm.begin && llvm.end &&
           llvm.write && llvm.clean_up && compiler_redirect(EXECUTE, execute_with_profiler);
}

const struct compiler clang_compiler = {recognizes, start};
