/* Records to argv[1]: four threads with ROUNDS known rounds each, then a forked child. */
#include <passtrace.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 10000
};

static void allocate(size_t size)
{
    char block;
    passtrace_alloc(&block, size);
    passtrace_free(&block);
}

static void *work(void *unused)
{
    passtrace_thread_name("worker");
    allocate(7);
    for (int round = 0; round < ROUNDS; round++) {
        passtrace_begin_detail(passtrace_intern("outer"), round % 4 == 0 ? "rare" : "common");
        allocate(100);
        passtrace_begin(passtrace_intern("inner"));
        allocate(10);
        if (round == 0)
            passtrace_mark(passtrace_intern("first"));
        passtrace_end();
        passtrace_end();
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const passtrace_options options = {
        .size = sizeof options, .file = argv[1], .on_full = PASSTRACE_ON_FULL_BLOCK};
    if (passtrace_start(&options) != 0)
        return 1;
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        if (pthread_create(&threads[index], NULL, work, NULL) != 0)
            return 1;
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);

    const pid_t child = fork();
    if (child == 0) {
        passtrace_mark(passtrace_intern("forked"));
        return passtrace_stop() != 0;
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status != 0;
}
