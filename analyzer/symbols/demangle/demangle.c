#include "analyzer/symbols/demangle/demangle.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/symbols/demangle/ocaml_name.h"

#include <ctype.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

/* Back references let a short symbol stand for a tree of 2^100 nodes, which libiberty walks, at
 * times without printing. Its callback interface holds no lock, so the walk can be left by a jump:
 * when the name outgrows its buffer, or when it has had its share of CPU time. */
enum {
    CPU_LIMIT_US = 50 * 1000
};

static _Thread_local struct {
    sigjmp_buf give_up;
    volatile sig_atomic_t running;
    size_t size;
    char name[DEMANGLE_MAX_NAME];
} attempt;

static void append(const char *text, size_t size, void *unused)
{
    (void)unused;
    if (size > sizeof attempt.name - attempt.size)
        siglongjmp(attempt.give_up, 1);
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

static bool run_libiberty(const char *symbol, int options)
{
    if (sigsetjmp(attempt.give_up, 0))
        return false;
    attempt.running = true;
    attempt.size = 0;
    /* Rust first: its legacy symbols are valid C++ ones too. */
    if (rust_demangle_callback(symbol, options, append, NULL))
        return true;
    attempt.size = 0;
    return cplus_demangle_v3_callback(symbol, options, append, NULL);
}

static char *demangle_with(const char *symbol, int options)
{
    if (strnlen(symbol, DEMANGLE_MAX_SYMBOL + 1) > DEMANGLE_MAX_SYMBOL)
        return NULL;
    if (strncmp(symbol, "_Z", 2) != 0 && strncmp(symbol, "_R", 2) != 0)
        return ocaml_demangle(symbol);
    limit_time(CPU_LIMIT_US);
    const bool done = run_libiberty(symbol, options);
    attempt.running = false;
    limit_time(0);
    return done && attempt.size ? memory_copy_text(attempt.name, attempt.size) : NULL;
}

char *demangle(const char *symbol)
{
    return demangle_with(symbol, DMGL_PARAMS | DMGL_ANSI);
}

/* Where the suffix of a compiler's copy or piece of a function starts, else the symbol's end. */
static size_t original_size(const char *symbol)
{
    static const char *const suffixes[] = {".cold",  ".part.",     ".isra.",      ".constprop.",
                                           ".llvm.", ".lto_priv.", ".localalias", ".__uniq."};
    size_t size = strlen(symbol);
    if (ocaml_is_symbol(symbol, size))
        return size;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *found = memmem(symbol, size, suffixes[i], strlen(suffixes[i]));
        /* Go's main.coldStart and main.part.Read are no pieces of main. */
        if (found && strcmp(suffixes[i], ".llvm.") != 0 &&
            isalpha((unsigned char)found[strlen(suffixes[i])]))
            continue;
        if (found && found > symbol && found[-1] != '.') /* Rust's legacy ".." stands for "::" */
            size = (size_t)(found - symbol);
    }
    return size;
}

char *demangle_function(const char *symbol, enum name_detail detail)
{
    char *original = memory_copy_text(symbol, original_size(symbol));
    char *name = detail == NAME_BARE ? demangle_with(original, DMGL_NO_OPTS) : demangle(original);
    if (!name)
        return original;
    free(original);
    return name;
}
