/* launcher WAY PROGRAM [ARGUMENT...]: starts the program in that way, and passes its status on.
 * Exits with the errno if it cannot. Some ways only end the process. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#ifdef __x86_64__
__typeof__(posix_spawn) old_spawn;
__asm__(".symver old_spawn, posix_spawn@GLIBC_2.2.5");
#else
#define old_spawn posix_spawn
#endif

static const char *way;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static int status_of(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

static int spawn_with(__typeof__(&posix_spawn) spawn, char **command)
{
    pid_t child = 0;
    const int error = spawn(&child, command[0], NULL, NULL, command, environ);
    return error != 0 ? error : status_of(child);
}

static int exec_in_child(char **command)
{
    const pid_t child = is("fork") ? fork() : vfork(); /* NOLINT(*.vfork,*.Vfork) */
    if (child == 0) {
        execv(command[0], command);
        _exit(127);
    }
    return status_of(child);
}

static int return_argument(void *argument)
{
    return *(int *)argument;
}

static int result_of_c11_thread(int result)
{
    thrd_t thread;
    if (thrd_create(&thread, return_argument, &result) != thrd_success)
        return 1;
    int joined = 0;
    return thrd_join(thread, &joined) == thrd_success ? joined : 1;
}

static void *exit_after(void *first_thread)
{
    pthread_join(*(pthread_t *)first_thread, NULL);
    syscall(SYS_exit, 7);
    return NULL;
}

static void exit_thread_by_thread(void)
{
    static pthread_t first;
    pthread_t second;
    first = pthread_self();
    pthread_create(&second, NULL, exit_after, &first);
    syscall(SYS_exit, 7);
}

/* All six arguments arrive, and errors come back. */
static bool passes_calls_on(void)
{
    const long page = getpagesize();
    const int file = memfd_create("pages", 0);
    if (pwrite(file, "x", 1, page) != 1)
        return false;
    const long mapped = syscall(SYS_mmap, NULL, page, PROT_READ, MAP_SHARED, file, page);
    return mapped != -1 && *(char *)mapped == 'x' && syscall(SYS_close, -1) == -1 && errno == EBADF;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    way = arguments[1];
    char **command = arguments + 2;
    if (is("execve"))
        execve(command[0], command, environ);
    else if (is("execvp"))
        execvp(command[0], command);
    else if (is("execl"))
        execl(command[0], command[0], command[1], NULL);
    else if (is("execveat"))
        execveat(open(".", O_PATH), command[0], command, environ, 0);
    else if (is("fexecve"))
        fexecve(open(command[0], O_PATH), command, environ);
    else if (is("raw_execve"))
        syscall(SYS_execve, command[0], command, environ);
    else if (is("raw_execveat"))
        syscall(SYS_execveat, AT_FDCWD, command[0], command, environ, 0);
    else if (is("fork") || is("vfork"))
        return exec_in_child(command);
    else if (is("posix_spawn"))
        return spawn_with(posix_spawn, command);
    else if (is("posix_spawnp"))
        return spawn_with(posix_spawnp, command);
    else if (is("old_spawn"))
        return spawn_with(old_spawn, command);
    else if (is("system_as_nobody"))
        return setuid(65534) != 0 || system(command[0]) != 0; /* NOLINT(cert-env33-c) */
    else if (is("c11_thread"))
        return result_of_c11_thread(7);
    else if (is("raw_exit"))
        syscall(SYS_exit, 7);
    else if (is("raw_exit_group"))
        syscall(SYS_exit_group, 7);
    else if (is("raw_exit_of_threads"))
        exit_thread_by_thread();
    else if (is("other_raw_calls"))
        return !passes_calls_on();
    return errno;
}
