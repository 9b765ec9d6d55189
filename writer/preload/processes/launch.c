#include "writer/preload/processes/launch.h"

#include "writer/core/common/handshake.h"
#include "writer/core/notices.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/seccomp/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define PRELOAD_VARIABLE "LD_PRELOAD="
#define SEPARATORS " :"

static bool is_under_record;

/* Now, since the host may clear its environment. */
__attribute__((constructor)) static void look_for_record(void)
{
    is_under_record = secure_getenv(COLLECTOR_VARIABLE) != NULL;
}

/* The last, which is the one that the loader obeys; NULL if there is none. */
static const char *find_value(char *const *environment, const char *name_and_sign)
{
    const size_t size = strlen(name_and_sign);
    const char *value = NULL;
    for (; environment != NULL && *environment != NULL; environment++) {
        if (**environment == *name_and_sign && strncmp(*environment, name_and_sign, size) == 0)
            value = *environment + size;
    }
    return value;
}

/* Where a list of libraries names ours, or NULL. */
static const char *find_library(const char *list)
{
    const size_t name_size = strlen(PRELOAD_NAME);
    while (list != NULL && *list != '\0') {
        const size_t size = strcspn(list, SEPARATORS);
        if (size >= name_size && memcmp(list + size - name_size, PRELOAD_NAME, name_size) == 0)
            return list;
        list += size + strspn(list + size, SEPARATORS);
    }
    return NULL;
}

static void remove_library(char *list)
{
    for (char *entry; (entry = (char *)find_library(list)) != NULL;) {
        const char *rest = entry + strcspn(entry, SEPARATORS);
        if (*rest != '\0')
            rest++;
        else if (entry > list)
            entry--;
        memmove(entry, rest, strlen(rest) + 1);
    }
}

/* 0 or an errno. The check is by the real ids and without capabilities, as after the exec. */
static int check_readable(const char *entry)
{
    const size_t size = strcspn(entry, SEPARATORS);
    if (size >= PATH_MAX || memchr(entry, '/', size) == NULL || memchr(entry, '$', size) != NULL)
        return 0; /* only the loader knows where that is */
    char *path = __builtin_alloca(size + 1);
    *(char *)mempcpy(path, entry, size) = '\0';
    return syscall(SYS_faccessat, AT_FDCWD, path, R_OK) == 0 ? 0 : errno;
}

static void blame(struct launch *launch, enum notice_cause cause)
{
    if (launch->outlook.is_unrecordable)
        return;
    launch->outlook.is_unrecordable = true;
    launch->outlook.cause = cause;
}

void launch_inspect(struct launch *launch)
{
    if (seccomp_has_confined()) {
        launch->outlook = (struct program_outlook){.rejects_preload = true};
        return;
    }
    const int saved_errno = errno;
    launch->outlook = launch->searches_path
                          ? program_inspect_on_path(launch->path)
                          : program_inspect(launch->directory, launch->path, launch->flags);
    if (launch->environment != NULL && !is_readable(launch->environment))
        launch->outlook = (struct program_outlook){.runs = false};
    if (launch->outlook.runs) {
        const char *library = find_library(find_value(launch->environment, PRELOAD_VARIABLE));
        if (library == NULL || find_value(launch->environment, "PASSTRACE_FILE=") == NULL) {
            /* Without record, that is how one asks for a child not to be recorded. */
            launch->outlook.is_unrecordable &= is_under_record;
            if (is_under_record)
                blame(launch, NOTICE_NO_VARIABLES);
        }
        const int error = library != NULL ? check_readable(library) : 0;
        if (error != 0) {
            launch->outlook.rejects_preload = true;
            launch->error = launch->outlook.is_unrecordable ? 0 : error;
            blame(launch, NOTICE_PRELOAD_UNREADABLE);
        }
    }
    errno = saved_errno;
}

void launch_tell(const struct launch *launch, pid_t pid)
{
    if (!launch->outlook.runs || !launch->outlook.is_unrecordable ||
        !(is_under_record || lifecycle_is_preloaded()))
        return;
    const char *name = launch->path;
    if (*name == '\0' && launch->arguments != NULL && launch->arguments[0] != NULL)
        name = launch->arguments[0];
    notices_tell(launch->outlook.cause, name, pid, launch->error);
}

/* `copy` has room for the whole environment. Returns its end. */
static char **copy_without(char **copy, char *const *environment, const char *variable)
{
    for (; *environment != NULL; environment++) {
        if (strncmp(*environment, variable, strlen(variable)) != 0)
            *copy++ = *environment;
    }
    return copy;
}

static size_t environment_bytes(char *const *environment)
{
    size_t count = 0;
    while (environment[count] != NULL)
        count++;
    return (count + 1) * sizeof *environment;
}

/* The next program inherits our seccomp filter, and cannot read it. */
static int start_unsampled(const struct launch *launch, launch_function *start, void *context)
{
    char **environment = __builtin_alloca(environment_bytes(launch->environment));
    *copy_without(environment, launch->environment, "PASSTRACE_CPU=") = NULL;
    return start(launch, environment, context);
}

int launch_call(const struct launch *launch, launch_function *start, void *context)
{
    const char *list =
        launch->outlook.rejects_preload ? find_value(launch->environment, PRELOAD_VARIABLE) : NULL;
    if (list == NULL || find_library(list) == NULL)
        return sampling_is_forbidden() && launch->outlook.runs && launch->environment != NULL
                   ? start_unsampled(launch, start, context)
                   : start(launch, launch->environment, context);

    const size_t name_size = strlen(PRELOAD_VARIABLE);
    const size_t size = name_size + strlen(list) + 1;
    char *variable = memcpy(__builtin_alloca(size), list - name_size, size);
    remove_library(variable + name_size);

    char **environment = __builtin_alloca(environment_bytes(launch->environment));
    char **end = copy_without(environment, launch->environment, PRELOAD_VARIABLE);
    if (variable[name_size] != '\0')
        *end++ = variable;
    *end = NULL;
    return start(launch, environment, context);
}

void launch_drop_own_preload(void)
{
    const char *list = getenv("LD_PRELOAD");
    if (find_library(list) == NULL)
        return;
    const size_t size = strlen(list) + 1;
    char *rest = memcpy(__builtin_alloca(size), list, size);
    remove_library(rest);
    const bool was_inside = inside_writer;
    inside_writer = true;
    /* Even if empty: unsetenv would move variables that another thread may be reading. */
    setenv("LD_PRELOAD", rest, true);
    inside_writer = was_inside;
}
