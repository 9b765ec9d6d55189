#include "analyzer/symbols/demangle/libiberty.h"

#include "analyzer/base/memory.h"

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

/* Back references let a short symbol stand for a tree of 2^100 nodes, which libiberty walks, at
 * times without printing. Its callback interface holds no lock, so the walk can be left by a jump:
 * when the name outgrows its buffer, or when it has had its share of CPU time. */
static _Thread_local struct {
    sigjmp_buf give_up;
    volatile sig_atomic_t running;
    char *name;
    size_t size;
    size_t room;
} attempt;

static void append(const char *text, size_t size, void *unused)
{
    (void)unused;
    if (size > attempt.room - attempt.size)
        siglongjmp(attempt.give_up, 1);
    if (size > 0) /* an empty identifier of Rust comes as NULL */
        memcpy(attempt.name + attempt.size, text, size);
    attempt.size += size;
}

static void on_time_up(int signal_number)
{
    (void)signal_number;
    if (attempt.running)
        siglongjmp(attempt.give_up, 1);
}

static void limit_time(suseconds_t microseconds)
{
    static _Thread_local bool installed;
    if (!installed) {
        const struct sigaction action = {.sa_handler = on_time_up,
                                         .sa_flags = SA_NODEFER | SA_RESTART};
        installed = sigaction(SIGVTALRM, &action, NULL) == 0;
    }
    const struct timeval limit = {.tv_usec = microseconds};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){limit, limit}, NULL);
}

static bool run_libiberty(const char *symbol, int options, int cpp_options, bool *gave_up)
{
    *gave_up = false;
    if (sigsetjmp(attempt.give_up, 0)) {
        *gave_up = true;
        return false;
    }
    attempt.running = true;
    attempt.size = 0;
    /* Rust first: its legacy symbols are valid C++ ones too. */
    if (rust_demangle_callback(symbol, options, append, NULL))
        return true;
    attempt.size = 0;
    return cplus_demangle_v3_callback(symbol, options | cpp_options, append, NULL);
}

char *libiberty_demangle(const char *symbol, enum name_detail detail, bool may_crash,
                         bool *is_too_costly)
{
    attempt.room = demangle_max_name(strlen(symbol));
    attempt.name = memory_resize(NULL, attempt.room, 1);
    limit_time(DEMANGLE_MAX_CPU_US);
    const bool done =
        run_libiberty(symbol, detail == NAME_BARE ? DMGL_NO_OPTS : DMGL_PARAMS | DMGL_ANSI,
                      may_crash ? DMGL_NO_RECURSE_LIMIT : 0, is_too_costly);
    attempt.running = false;
    limit_time(0);
    char *name = done && attempt.size ? memory_copy_text(attempt.name, attempt.size) : NULL;
    free(attempt.name);
    return name;
}
