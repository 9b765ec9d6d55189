/* Threads and processes: a thread's root span starts with the thread, and a process that ends
 * without its destructors says so, or it would look as if it had been killed. */
#include "writer/preload/preload.h"

#include "writer/core/producer.h"
#include "writer/library/lifecycle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

DECLARE_NEXT(malloc);
DECLARE_NEXT(free);
DECLARE_NEXT(pthread_create);
DECLARE_NEXT(_exit);
DECLARE_NEXT(quick_exit);
DECLARE_NEXT(daemon);
DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(fexecve);

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

static void *run_thread(void *copy)
{
    const struct thread_start start = *(struct thread_start *)copy;
    NEXT(free)(copy);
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
    struct thread_start *copy = NEXT(malloc)(sizeof *copy);
    if (copy == NULL)
        return next(thread, attributes, run, argument);

    *copy = (struct thread_start){run, argument};
    const int error = next(thread, attributes, run_thread, copy);
    if (error != 0)
        NEXT(free)(copy);
    return error;
}

HOOK void _exit(int status)
{
    lifecycle_end_abruptly(ENDING_EXITED, status & 0xFF);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

static int goes_on(int result)
{
    lifecycle_note_ending(ENDING_UNKNOWN, -1);
    return result;
}

/* These two end in the C library's own _exit, which no hook sees. */
HOOK void quick_exit(int status)
{
    lifecycle_note_ending(ENDING_EXITED, status & 0xFF);
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

HOOK int daemon(int keep_directory, int keep_descriptors)
{
    lifecycle_note_ending(ENDING_EXITED, 0);
    return goes_on(NEXT(daemon)(keep_directory, keep_descriptors));
}

static bool is_on_path(const char *file)
{
    if (strchr(file, '/') != NULL)
        return access(file, X_OK) == 0;
    for (const char *folder = getenv("PATH"); folder != NULL; folder = strchr(folder, ':')) {
        char path[PATH_MAX];
        folder += *folder == ':';
        const size_t size = strcspn(folder, ":");
        if (size + strlen(file) + 2 > sizeof path)
            continue;
        stpcpy(stpcpy(mempcpy(path, folder, size), "/"), file);
        if (access(path, X_OK) == 0)
            return true;
    }
    return false;
}

/* The trace ends first if the call looks like working. Should it fail after all, another begins. */
static int exec_with(__typeof__(&execve) exec, bool is_likely, const char *file,
                     char *const arguments[], char *const environment[])
{
    lifecycle_note_ending(ENDING_EXECUTED, -1);
    const bool ended = is_likely && lifecycle_end_abruptly(ENDING_EXECUTED, -1);
    const int result = exec(file, arguments, environment);
    if (ended)
        preload_begin_recording();
    return goes_on(result);
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_with(NEXT(execve), access(path, X_OK) == 0, path, arguments, environment);
}

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return exec_with(NEXT(execvpe), is_on_path(file), file, arguments, environment);
}

HOOK int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    lifecycle_note_ending(ENDING_EXECUTED, -1);
    return goes_on(NEXT(fexecve)(descriptor, arguments, environment));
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
