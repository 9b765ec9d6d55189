/* stored_sample [kill]: the program whose traces are kept in tests/stored/. */
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>

static void *work(void *unused)
{
    passtrace_thread_name("worker");
    for (int i = 0; i < 10; i++) {
        PASSTRACE_SCOPE("job");
        passtrace_alloc((const void *)0x2000, 100);
        passtrace_free((const void *)0x2000);
    }
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t worker;
    if (passtrace_start(NULL) != 0)
        return 1;
    passtrace_begin_detail(passtrace_intern("compile"), "naïve.ml");
    if (pthread_create(&worker, NULL, work, NULL) != 0 || pthread_join(worker, NULL) != 0)
        return 1;
    passtrace_flush();
    for (int i = 0; i < 3; i++) {
        PASSTRACE_SCOPE("parse");
        passtrace_alloc((const void *)(uintptr_t)(0x4000 + i * 0x1000), 4096);
    }
    passtrace_mark(passtrace_intern("parsed"));
    if (argc > 1)
        raise(SIGKILL);
    passtrace_end();
    return passtrace_stop();
}
