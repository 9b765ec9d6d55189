/* Threads and processes: a thread's root span starts with the thread, and a process that ends
 * without its destructors says so, or it would look as if it had been killed. */
#include "writer/preload/preload.h"

#include "writer/lifecycle.h"
#include "writer/producer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

static void *run_thread(void *copy)
{
    const struct thread_start start = *(struct thread_start *)copy;
    inside_writer = true;
    free(copy);
    inside_writer = false;
    producer_join();
    return start.run(start.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                        void *argument)
{
    __typeof__(&pthread_create) next = NEXT(pthread_create);
    if (inside_writer)
        return next(thread, attributes, run, argument);
    preload_start();
    inside_writer = true;
    struct thread_start *copy = malloc(sizeof *copy);
    inside_writer = false;
    if (copy == NULL)
        return next(thread, attributes, run, argument);

    *copy = (struct thread_start){run, argument};
    const int error = next(thread, attributes, run_thread, copy);
    if (error != 0) {
        inside_writer = true;
        free(copy);
        inside_writer = false;
    }
    return error;
}

/* Found while loading, because dlsym is not safe where these are called: in a signal handler, or
 * in a child of vfork. */
static struct {
    __typeof__(&execve) execve;
    __typeof__(&execvpe) execvpe;
    __typeof__(&fexecve) fexecve;
    __typeof__(&_exit) exit;
} next;

__attribute__((constructor)) static void find_next(void)
{
    next.execve = NEXT(execve);
    next.execvpe = NEXT(execvpe);
    next.fexecve = NEXT(fexecve);
    next.exit = NEXT(_exit);
}

static void note_ending(enum ending ending, int code)
{
    if (next.exit == NULL)
        find_next();
    lifecycle_note_ending(ending, code);
}

HOOK void _exit(int status)
{
    note_ending(ENDING_EXITED, status & 0xFF);
    next.exit(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

static int exec_failed(int result)
{
    note_ending(ENDING_UNKNOWN, -1);
    return result;
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    note_ending(ENDING_EXECUTED, -1);
    return exec_failed(next.execve(path, arguments, environment));
}

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    note_ending(ENDING_EXECUTED, -1);
    return exec_failed(next.execvpe(file, arguments, environment));
}

HOOK int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    note_ending(ENDING_EXECUTED, -1);
    return exec_failed(next.fexecve(descriptor, arguments, environment));
}

HOOK int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

HOOK int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(&execve) exec, const char *file, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *argument = first; argument != NULL; argument = va_arg(counted, const char *))
        count++;
    char *const *environment = has_environment ? va_arg(counted, char *const *) : environ;
    va_end(counted);

    char **arguments = __builtin_alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(file, arguments, environment);
}

#define EXEC_LIST(function, exec, has_environment)                              \
    HOOK int function(const char *file, const char *first, ...)                 \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        const int result = exec_list(exec, file, first, rest, has_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
