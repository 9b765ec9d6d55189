#include "analyzer/symbols/demangle/outside.h"

#include "analyzer/base/array.h"
#include "analyzer/base/executable.h"
#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "../lib/passtrace/demangler"
#define NO_ANSWER "it does not answer"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pid_t pid;    /* 0 if it does not run */
    pid_t parent; /* a fork of ours starts its own */
    int socket;
    char *path;
    bool is_given_up;
} demangler;

/* In a group of its own, which the terminal's signals miss. It ends when its socket does. */
static int spawn(char *path, int socket)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    /* With the environment of `record`, it would be recorded. */
    const char *libraries = getenv("LD_LIBRARY_PATH");
    char *variables[] = {libraries ? memory_format("LD_LIBRARY_PATH=%s", libraries) : NULL, NULL};
    const int failure =
        posix_spawn(&demangler.pid, path, &files, &attributes, (char *[]){path, NULL}, variables);
    free(variables[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* 0, or an errno. */
static int connect_to_new(char *path)
{
    /* It bounds its own CPU time, so this is for one that is stopped or stuck. */
    static const struct timeval patience = {.tv_sec = 5};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    const int failure = spawn(path, ends[1]);
    close(ends[1]);
    demangler.parent = getpid();
    demangler.socket = ends[0];
    if (failure != 0) {
        demangler.pid = 0;
        close(ends[0]);
    }
    return failure;
}

static void stop(void)
{
    /* Once it is reaped, its pid may be another's. */
    if (demangler.pid != 0 && demangler.parent == getpid() &&
        waitpid(demangler.pid, NULL, WNOHANG) == 0) {
        kill(demangler.pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(demangler.pid, NULL, 0));
    }
    if (demangler.pid != 0)
        close(demangler.socket);
    demangler.pid = 0;
}

__attribute__((destructor)) static void stop_at_exit(void)
{
    if (pthread_mutex_trylock(&lock) == 0) {
        stop();
        pthread_mutex_unlock(&lock);
    }
}

static bool ask(const char *question)
{
    for (size_t left = strlen(question) + 1; left > 0;) {
        const ssize_t sent =
            TEMP_FAILURE_RETRY(send(demangler.socket, question, left, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        question += sent;
        left -= (size_t)sent;
    }
    return true;
}

/* NULL if it died or, with EAGAIN in errno, is late. */
static char *await_answer(void)
{
    enum {
        STEP = 4096
    };
    ARRAY(char) answer = {0};
    ssize_t size;
    do {
        ARRAY_RESERVE(&answer, answer.count + STEP);
        size = TEMP_FAILURE_RETRY(recv(demangler.socket, answer.items + answer.count, STEP, 0));
        answer.count += size > 0 ? (size_t)size : 0;
    } while (size > 0 && *ARRAY_LAST(&answer) != '\0');
    const int failure = size < 0 ? errno : 0;
    char *name = size > 0 ? memory_copy_text(answer.items, answer.count - 1) : NULL;
    ARRAY_FREE(&answer);
    errno = failure;
    return name;
}

static void give_up(const char *cause)
{
    stop();
    demangler.is_given_up = true;
    fprintf(stderr, "passtrace: cannot use %s: %s; some C++ symbols stay mangled\n",
            demangler.path != NULL ? demangler.path : PROGRAM, cause);
}

/* An empty question shows that it runs: a library that it lacks is missed only after the spawn. */
static bool start(void)
{
    struct error error;
    if (demangler.path == NULL)
        demangler.path = path_beside_executable(PROGRAM, &error);
    const int failure = demangler.path != NULL ? connect_to_new(demangler.path) : errno;
    char *answer = failure == 0 && ask((char[]){ASK_FULL, '\0'}) ? await_answer() : NULL;
    const bool runs = answer != NULL;
    free(answer);
    if (!runs)
        give_up(failure != 0 ? strerror(failure) : NO_ANSWER);
    return runs;
}

static char *exchange(const char *question)
{
    /* One that was killed while idle is no fault of this symbol. */
    if (demangler.pid == 0 || !ask(question)) {
        stop();
        if (demangler.is_given_up || !start() || !ask(question))
            return NULL;
    }
    char *name = await_answer();
    if (name == NULL && errno == EAGAIN)
        give_up(NO_ANSWER);
    else if (name == NULL)
        stop();
    return name;
}

char *outside_demangle(const char *symbol, enum name_detail detail)
{
    char *question = memory_format("%c%s", detail == NAME_BARE ? ASK_BARE : ASK_FULL, symbol);
    pthread_mutex_lock(&lock);
    if (demangler.parent != getpid())
        stop();
    char *name = exchange(question);
    pthread_mutex_unlock(&lock);
    free(question);
    if (name != NULL && *name != '\0')
        return name;
    free(name);
    return NULL;
}
