/* catching REQUEST FAULT: a program that links the library, and crashes inside a span. */
#include <passtrace.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int *volatile bad_address = (int *)0x10;

__attribute__((noinline, no_sanitize("undefined"))) static void *store(void *unused)
{
    *bad_address = 1;
    return unused;
}

/* Most of the stack that it needs is the library's, in the middle of an event. */
__attribute__((noinline)) static void recurse(passtrace_name name)
{
    passtrace_begin_detail(name, "deeper");
    passtrace_end();
    if (bad_address != NULL)
        recurse(name);
    passtrace_mark(name);
}

static void *overflow(void *unused)
{
    recurse(passtrace_intern("step"));
    return unused;
}

static void handle(int number)
{
    (void)!write(STDOUT_FILENO, "handled\n", strlen("handled\n"));
    signal(number, SIG_DFL);
    raise(number);
}

static void say_and_return(int number)
{
    (void)number;
    (void)!write(STDOUT_FILENO, "handled\n", strlen("handled\n"));
}

int main(int argc, char **argv)
{
    if (argc != 3 || passtrace_start(NULL) != 0)
        return 2;
    if (strcmp(argv[2], "once") == 0)
        sysv_signal(SIGSEGV, say_and_return);
    if (strcmp(argv[2], "reset") == 0)
        signal(SIGSEGV, handle);
    if (strcmp(argv[1], "call") == 0)
        passtrace_catch_crashes();
    if (strcmp(argv[2], "stop") == 0)
        return passtrace_stop() != 0 || signal(SIGSEGV, SIG_DFL) != SIG_DFL;
    passtrace_begin(passtrace_intern("work"));
    passtrace_flush();
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_t thread;
    if (strcmp(argv[2], "silent-thread") == 0 || strcmp(argv[2], "overflow") == 0) {
        pthread_create(&thread, &small, argv[2][0] == 's' ? store : overflow, NULL);
        pthread_join(thread, NULL);
    }
    store(NULL);
    return 0;
}
