/* lib/passtrace/demangler: the other end of ../outside.h. */
#include "analyzer/symbols/demangle/libiberty.h"
#include "analyzer/symbols/demangle/outside.h"
#include "analyzer/symbols/demangle/program/llvm.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

/* libiberty takes 72 bytes of stack for each byte of a symbol, before it recurses. */
static void allow_deep_stack(void)
{
    const rlim_t wanted = (rlim_t)256 * DEMANGLE_MAX_SYMBOL;
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0) {
        stack.rlim_cur = wanted < stack.rlim_max ? wanted : stack.rlim_max;
        setrlimit(RLIMIT_STACK, &stack);
    }
}

/* LLVM cannot be interrupted, so SIGPROF ends the process. */
static char *ask_llvm(const char *symbol, enum name_detail detail)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = DEMANGLE_MAX_CPU_US}, NULL);
    char *name = llvm_demangle(symbol, detail == NAME_FULL);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return name;
}

/* libiberty first, so that long symbols are spelled as short ones are. */
static void answer(const char *symbol, enum name_detail detail)
{
    bool is_too_costly = false;
    char *name = *symbol == '_' ? libiberty_demangle(symbol, detail, true, &is_too_costly) : NULL;
    if (name == NULL && !is_too_costly)
        name = ask_llvm(symbol, detail);
    if (name != NULL && strlen(name) <= demangle_max_name(strlen(symbol)))
        fputs(name, stdout);
    putchar('\0');
    free(name);
}

int main(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    prctl(PR_SET_DUMPABLE, 0); /* a symbol that kills it leaves no core file */
    allow_deep_stack();
    char *question = NULL;
    size_t room = 0;
    while (fflush(stdout) == 0 && getdelim(&question, &room, '\0', stdin) > 1)
        answer(question + 1, *question == ASK_BARE ? NAME_BARE : NAME_FULL);
    free(question);
    return EXIT_SUCCESS;
}
