/* clang: LLVM's time-trace profiler runs around each compilation. No option is added, since clang
 * can write its options into its output. */
#include "writer/preload/compilers/compiler.h"

#include "writer/core/common/system.h"
#include "writer/core/notices.h"
#include "writer/preload/compilers/clang_entries.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define EXECUTE "_ZN5clang25ExecuteCompilerInvocationEPNS_16CompilerInstanceE"
#define BEGIN "_ZN4llvm22timeTraceProfilerBeginENS_9StringRefES0_"

enum {
    /* At clang's own 500, passes of many short calls lose up to a quarter of their time. Each
     * halving makes the profile about half as large again. */
    SHORTEST_ENTRY_US = 100,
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
    void (*at_crash)(void (*handler)(void *), void *context, bool is_posix_utility);
} llvm;

static struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

/* Through a file in memory, since LLVM ends the process if a write fails. 0 or an errno. */
static int write_profile(const char *path)
{
    const int memory = memfd_create("time-trace", MFD_CLOEXEC);
    if (memory < 0)
        return errno;
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
    const bool is_written = llvm.write(text_of(name), text_of(name)).payload == NULL;
    const int file = is_written ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOFOLLOW) : -1;
    ssize_t sent = file < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(file, memory, NULL, INT_MAX);
    const int error = sent < 0 ? errno : 0;
    close_if_open(file);
    close(memory);
    return error;
}

static void watch_for_crash(void)
{
    static bool is_watching;
    if (!is_watching && llvm.at_crash != NULL)
        llvm.at_crash(clang_entries_save_last, NULL, false);
    is_watching = true;
}

/* Older releases open that entry around the call that we wrap, and newer ones inside it. */
static bool main_opens_outermost(void)
{
    const struct link_map *map = first_link_map();
    const struct dynamic executable = dynamic_read(map->l_addr, map->l_ld);
    return dynamic_imports(&executable, BEGIN);
}

static bool execute_with_profiler(void *compiler)
{
    static char path[PATH_MAX];
    const int file = compiler_create_profile("time-trace.json", path);
    if (file < 0) {
        notices_tell(NOTICE_NO_PROFILE, NULL, 0, -file);
        return llvm.execute(compiler);
    }
    close(file);

    const bool is_ours = llvm.profiler() == NULL; /* else that of the user's -ftime-trace */
    const bool opens_outermost = is_ours && main_opens_outermost();
    if (is_ours)
        llvm.initialize(SHORTEST_ENTRY_US, text_of("clang"), false);
    if (opens_outermost)
        llvm.begin(text_of(OUTERMOST_ENTRY), text_of(""));
    watch_for_crash();
    clang_entries_watch(llvm.profiler(), path);
    const bool succeeded = llvm.execute(compiler);
    clang_entries_stop();
    if (opens_outermost)
        llvm.end();

    const int error = write_profile(path);
    if (error != 0) {
        unlink(path);
        notices_tell(NOTICE_NO_PROFILE, NULL, 0, error);
    }
    if (is_ours)
        llvm.clean_up();
    return succeeded;
}

/* Later releases add a flag to some functions. The earlier ones ignore it. */
static void *symbol_or_with_flag(const char *name)
{
    char longer[128];
    snprintf(longer, sizeof longer, "%sb", name);
    void *found = compiler_symbol(name);
    return found != NULL ? found : compiler_symbol(longer);
}

static bool recognizes(const struct compiler_run *run)
{
    return strcmp(run->program, "clang") == 0 || fnmatch("clang-[0-9]*", run->program, 0) == 0;
}

static bool start(const struct compiler_run *run)
{
    (void)run;
    llvm.execute = compiler_symbol(EXECUTE);
    llvm.profiler = compiler_symbol("_ZN4llvm28getTimeTraceProfilerInstanceEv");
    llvm.initialize = symbol_or_with_flag("_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefE");
    llvm.at_crash = symbol_or_with_flag("_ZN4llvm3sys16AddSignalHandlerEPFvPvES1_");
    llvm.begin = compiler_symbol(BEGIN);
    llvm.end = compiler_symbol("_ZN4llvm20timeTraceProfilerEndEv");
    llvm.write = compiler_symbol("_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_");
    llvm.clean_up = compiler_symbol("_ZN4llvm24timeTraceProfilerCleanupEv");
    return llvm.execute && llvm.profiler && llvm.initialize && llvm.begin && llvm.end &&
           llvm.write && llvm.clean_up && compiler_redirect(EXECUTE, execute_with_profiler);
}

const struct compiler clang_compiler = {recognizes, start};
