/* The calls that start another program in a child, where the C library's own exec is unseen. */
#include "writer/preload/preload.h"
#include "writer/preload/processes/launch.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/waits/waiting.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);

typedef __typeof__(posix_spawn) spawn_function;

struct spawn {
    spawn_function *next;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int call_spawn(const struct launch *launch, char *const *environment, void *context)
{
    const struct spawn *spawn = context;
    return spawn->next(spawn->pid, launch->path, spawn->actions, spawn->attributes,
                       launch->arguments, environment);
}

static int spawn_launch(struct spawn spawn, struct launch launch, bool searches_path)
{
    pid_t child = 0;
    if (spawn.pid == NULL)
        spawn.pid = &child;
    launch.searches_path = searches_path;
    launch_inspect(&launch);
    const int error = launch_call(&launch, call_spawn, &spawn);
    if (error == 0)
        launch_tell(&launch, *spawn.pid);
    return error;
}

#define SPAWN(hook, version, next, searches_path)                                                 \
    HOOK spawn_function hook;                                                                     \
    int hook(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,             \
             const posix_spawnattr_t *attributes, char *const arguments[],                        \
             char *const environment[])                                                           \
    {                                                                                             \
        return spawn_launch((struct spawn){next, pid, actions, attributes},                       \
                            launch_at(AT_FDCWD, path, arguments, environment, 0), searches_path); \
    }                                                                                             \
    __asm__(".symver " #hook ", " version)

#ifdef __x86_64__
/* Programs linked before glibc 2.15 call versions that give an unknown format to the shell. */
static spawn_function *old_version(const char *name)
{
    return (spawn_function *)dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
}

SPAWN(versioned_old_spawn, "posix_spawn@GLIBC_2.2.5", old_version("posix_spawn"), false);
SPAWN(versioned_old_spawnp, "posix_spawnp@GLIBC_2.2.5", old_version("posix_spawnp"), true);
#define SPAWN_VERSION "GLIBC_2.15"
#else
#define SPAWN_VERSION "GLIBC_2.17"
#endif

SPAWN(versioned_spawn, "posix_spawn@@" SPAWN_VERSION, NEXT(posix_spawn), false);
SPAWN(versioned_spawnp, "posix_spawnp@@" SPAWN_VERSION, NEXT(posix_spawnp), true);

/* These two take no environment but the process's own. */
static void prepare_for_shell(void)
{
    struct launch launch = launch_at(AT_FDCWD, "/bin/sh", NULL, environ, 0);
    launch_inspect(&launch);
    launch_tell(&launch, 0);
    if (launch.outlook.rejects_preload)
        launch_drop_own_preload();
    /* In place, since another thread may be reading the environment. */
    char *rate = sampling_is_forbidden() ? getenv("PASSTRACE_CPU") : NULL;
    if (rate != NULL)
        *rate = '\0';
}

HOOK int system(const char *command)
{
    prepare_for_shell();
    if (!sees_waits())
        return NEXT(system)(command);
    static const struct blocking_call call = {"system", false};
    struct wait outer;
    wait_begin(&call, 0, &outer);
    const int status = NEXT(system)(command);
    wait_end(&outer);
    return status;
}

HOOK FILE *popen(const char *command, const char *mode)
{
    prepare_for_shell();
    return NEXT(popen)(command, mode);
}
