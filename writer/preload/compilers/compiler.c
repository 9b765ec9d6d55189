#include "writer/preload/compilers/compiler.h"

#include "writer/core/common/path_pattern.h"
#include "writer/core/facts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGE_PROFILE_SIZE = 1 << 28
};

struct redirection {
    const char *name;
    void *hook;
    bool is_done;
};

bool compiler_trace_directory(char path[PATH_MAX])
{
    const char *file = secure_getenv("PASSTRACE_FILE");
    char pattern[PATH_MAX];
    return file != NULL && path_pattern_set(pattern, file) == 0 &&
           path_pattern_directory(pattern, (struct path_owner){getpid(), facts_program()}, path) ==
               0 &&
           access(path, W_OK | X_OK) == 0;
}

/* A write past the limit would end the compiler. */
static bool limits_file_size(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < LARGE_PROFILE_SIZE;
}

int compiler_create_profile(const char *ending, char path[PATH_MAX])
{
    const char *file = secure_getenv("PASSTRACE_FILE");
    char pattern[PATH_MAX];
    const int error = file == NULL ? -ENOENT : path_pattern_set(pattern, file);
    if (error != 0 || limits_file_size())
        return error != 0 ? error : -EFBIG;
    char *name = basename(pattern);
    snprintf(name, sizeof pattern - (size_t)(name - pattern), "%%n-%%p.%s", ending);
    return path_pattern_create_file(pattern, (struct path_owner){getpid(), facts_program()}, path);
}

void *compiler_symbol(const char *name)
{
    for (const struct link_map *map = first_link_map(); map != NULL; map = map->l_next) {
        const struct dynamic object = dynamic_read(map->l_addr, map->l_ld);
        void *found = dynamic_function(&object, name);
        if (found != NULL)
            return found;
    }
    return NULL;
}

static void redirect_binding(const struct loaded *object, uintptr_t *word, const char *name,
                             void *context)
{
    struct redirection *redirection = context;
    if (names_match(name, redirection->name) &&
        loaded_write(object, word, (uintptr_t)redirection->hook) == 0)
        redirection->is_done = true;
}

static void redirect_object(const struct loaded *object, void *context)
{
    if (!is_own_section(object->section))
        loaded_visit_bindings(object, redirect_binding, context);
}

bool compiler_redirect(const char *name, void *hook)
{
    struct redirection redirection = {.name = name, .hook = hook};
    loaded_visit(redirect_object, &redirection);
    return redirection.is_done;
}
