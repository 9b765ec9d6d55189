/* Calls each kind of function that the preload library hooks, and builds with any C library. */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused)
{
    char *volatile block = calloc(10, 10);
    free(reallocarray(block, 100, 10));
    block = aligned_alloc(256, 256);
    block[0] = 1;
    free(block);
    munmap(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20);
    return unused;
}

static void print_status(void)
{
    int status = 0;
    wait(&status);
    printf("%d\n", status);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 3;
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0 ||
        dlclose(dlopen(NULL, RTLD_NOW)) != 0 || setgid(getgid()) != 0 ||
        syscall(SYS_getpid) != getpid())
        return 1;
    if (fork() == 0)
        _exit(work(NULL) == NULL ? 2 : 1);
    print_status();
    char again[] = "again";
    char *arguments[] = {argv[0], again, NULL};
    pid_t child = 0;
    posix_spawn(&child, argv[0], NULL, NULL, arguments, environ);
    print_status();
    return execv(argv[0], arguments);
}
