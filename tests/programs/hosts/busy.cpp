/* Does a little of all that a sanitizer or a preloaded library watches. With an argument it then
 * commits a fault for each sanitizer to find. */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile block;
/* Apart, since ThreadSanitizer remembers only a few accesses to each 8 bytes. */
alignas(8) static volatile int unguarded;
alignas(8) static std::atomic<bool> has_written; /* relaxed, so that it orders nothing for it */

static void *work(void *unused)
{
    int *volatile own = new int[250];
    delete[] own;
    return unused;
}

static void *race(void *unused)
{
    /* ThreadSanitizer can miss two writes that come at the same moment. */
    while (!has_written.load(std::memory_order_relaxed))
        sched_yield();
    unguarded = 1;
    return unused;
}

static void commit_faults(int one)
{
    pthread_t thread;
    pthread_create(&thread, nullptr, race, nullptr);
    unguarded = 2;
    has_written.store(true, std::memory_order_relaxed);
    pthread_join(thread, nullptr);
    for (int i = 0; i < 10; i++)
        block = static_cast<int *>(malloc(sizeof(int)));
    if (block[one - 1] == 12345)
        puts("unset");
    unguarded = one << (31 + one);
}

int main(int argc, char **)
{
    pthread_t threads[4];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, work, nullptr);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    if (library == nullptr || dlclose(library) != 0)
        return 1;
    if (fork() == 0) {
        work(nullptr);
        _exit(7);
    }
    int status = 0;
    wait(&status);
    printf("child %d, user %u, decade %ld\n", WEXITSTATUS(status), getuid(),
           time(nullptr) / 315576000);
    if (argc > 1)
        commit_faults(argc - 1);
    return 0;
}
