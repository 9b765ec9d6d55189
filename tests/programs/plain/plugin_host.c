/* plugin_host PLUGIN: three times over, loads it, runs it on two threads and unloads it. The second
 * thread ends, and the process forks, once the plug-in is gone. */
#include "tests/programs/cases.h"

#include <dlfcn.h>
#include <pthread.h>

static pthread_barrier_t barrier;
static void (*run)(void);

static void *run_and_linger(void *unused)
{
    run();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && pthread_barrier_init(&barrier, NULL, 2) == 0);
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        CHECK(plugin != NULL);
        run = (void (*)(void))dlsym(plugin, "plugin_run");
        run();
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, run_and_linger, NULL) == 0);
        pthread_barrier_wait(&barrier);
        CHECK(dlclose(plugin) == 0);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, NULL);
        const pid_t child = fork();
        if (child == 0)
            _exit(0);
        await_success(child);
    }
    return 0;
}
