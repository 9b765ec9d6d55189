#include "writer/preload/processes/exec.h"

#include "writer/preload/preload.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/seccomp/seccomp.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(fexecve);

/* The trace ends first if the call looks like working. Should it fail after all, another begins. */
int exec_launch(struct launch *launch, launch_function *exec)
{
    launch_inspect(launch);
    if (seccomp_has_confined()) {
        const bool was_in_vfork = seccomp_leave_vfork();
        const int result = launch_call(launch, exec, NULL);
        if (was_in_vfork)
            seccomp_confine_vfork();
        return result;
    }
    if (launch->outlook.is_unrecordable)
        launch_tell(launch, getpid());
    sampling_leave_handlers();
    sampling_pause();
    lifecycle_note_ending(ENDING_EXECUTED, -1);
    const bool ended = launch->outlook.runs && lifecycle_end_abruptly(ENDING_EXECUTED, -1);
    const int result = launch_call(launch, exec, NULL);
    if (ended)
        preload_begin_recording();
    sampling_resume();
    lifecycle_note_ending(ENDING_UNKNOWN, -1);
    return result;
}

static int call_execve(const struct launch *launch, char *const *environment, void *unused)
{
    (void)unused;
    return (launch->searches_path ? NEXT(execvpe) : NEXT(execve))(launch->path, launch->arguments,
                                                                  environment);
}

static int call_execveat(const struct launch *launch, char *const *environment, void *unused)
{
    (void)unused;
    return NEXT(execveat)(launch->directory, launch->path, launch->arguments, environment,
                          launch->flags);
}

static int call_fexecve(const struct launch *launch, char *const *environment, void *unused)
{
    (void)unused;
    return NEXT(fexecve)(launch->directory, launch->arguments, environment);
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    struct launch launch = launch_at(AT_FDCWD, path, arguments, environment, 0);
    return exec_launch(&launch, call_execve);
}

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    struct launch launch = launch_at(AT_FDCWD, file, arguments, environment, 0);
    launch.searches_path = true;
    return exec_launch(&launch, call_execve);
}

HOOK int execveat(int directory, const char *path, char *const arguments[],
                  char *const environment[], int flags)
{
    struct launch launch = launch_at(directory, path, arguments, environment, flags);
    return exec_launch(&launch, call_execveat);
}

HOOK int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    struct launch launch = launch_at(descriptor, "", arguments, environment, AT_EMPTY_PATH);
    return exec_launch(&launch, call_fexecve);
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
