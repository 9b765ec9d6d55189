#include "analyzer/base/scratch_tree.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *root; /* its directories are named by their index in `shown` */
static pid_t owner;
static ARRAY(char *) shown;

static void remove_root(void)
{
    if (getpid() == owner)
        scratch_remove_tree(root);
}

/* Waits until the pipe closes, which even SIGKILL brings about. */
static _Noreturn void sweep_afterwards(int lifeline, const char *directory)
{
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    char byte;
    if (read(STDIN_FILENO, &byte, 1) == 0)
        scratch_remove_tree(directory);
    _exit(0);
}

/* The sweeper takes no signal, and is in a group of its own, so what ends us spares it. */
static bool start_sweeper(const char *directory)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t sweeper = fork();
    if (sweeper == 0) {
        close(ends[1]);
        sweep_afterwards(ends[0], directory);
    }
    close(ends[0]);
    if (sweeper > 0)
        setpgid(sweeper, sweeper);
    else
        close(ends[1]);
    return sweeper > 0;
}

static bool make_root(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    char *directory = memory_format("%s/passtrace-unpacked-XXXXXX", scratch_directory());
    const bool is_made = mkdtemp(directory) != NULL;
    if (is_made && start_sweeper(directory)) {
        root = directory;
        owner = getpid();
        atexit(remove_root);
    } else {
        if (is_made)
            rmdir(directory);
        free(directory);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return root != NULL;
}

char *scratch_tree_add(const char *shown_as, struct error *error)
{
    pthread_mutex_lock(&lock);
    char *path = root != NULL || make_root() ? memory_format("%s/%zu", root, shown.count) : NULL;
    if (path != NULL && mkdir(path, S_IRWXU) == 0) {
        ARRAY_PUSH(&shown, memory_format("%s", shown_as));
    } else {
        error_set(error, "cannot create a directory in %s: %s; set TMPDIR", scratch_directory(),
                  strerror(errno));
        free(path);
        path = NULL;
    }
    pthread_mutex_unlock(&lock);
    return path;
}

char *scratch_tree_reword(const char *message)
{
    char *text = memory_format("%s", message);
    pthread_mutex_lock(&lock);
    size_t done = 0;
    for (const char *at; root != NULL && (at = strstr(text + done, root)) != NULL;) {
        const size_t before = (size_t)(at - text);
        done = before + strlen(root);
        char *rest = NULL;
        const size_t index = text[done] == '/' ? strtoul(text + done + 1, &rest, 10) : SIZE_MAX;
        if (index >= shown.count || *rest != '/')
            continue;
        char *changed = memory_format("%.*s%s%s", (int)before, text, shown.items[index], rest + 1);
        free(text);
        text = changed;
        done = before + strlen(shown.items[index]);
    }
    pthread_mutex_unlock(&lock);
    return text;
}

void scratch_tree_reword_error(struct error *error)
{
    char *message = scratch_tree_reword(error->message);
    error_set(error, "%s", message);
    free(message);
}
