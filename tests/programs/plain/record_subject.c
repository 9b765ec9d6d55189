/* Does what its arguments say, in turn, and allocates nothing else:
 *   allocate COUNT SIZE   fork (the parent waits and exits)   exec (itself, with the rest)
 *   raise SIGNAL   _exit STATUS   own-group   echo-signals (a letter each, until SIGTERM) */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int number(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

static void allocate(int count, int size)
{
    for (int i = 0; i < count; i++) {
        void *volatile block = malloc((size_t)size);
        free(block);
    }
}

static void put(char letter)
{
    if (write(STDOUT_FILENO, &letter, 1) != 1)
        abort();
}

/* '@' once ready, then 'A' for signal 1 and so on. */
static void echo_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGCONT);
    sigprocmask(SIG_BLOCK, &all, NULL);
    put('@');
    const struct timespec patience = {.tv_sec = 60};
    for (int received = 0; received != SIGTERM;) {
        received = (int)TEMP_FAILURE_RETRY(sigtimedwait(&all, NULL, &patience));
        if (received < 0)
            abort();
        put((char)('@' + received));
    }
}

static bool is(char *const *word, const char *action)
{
    return strcmp(*word, action) == 0;
}

int main(int argc, char **argv)
{
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (is(word, "allocate")) {
            allocate(number(word[1]), number(word[2]));
            word += 2;
        } else if (is(word, "fork")) {
            if (fork() != 0)
                return wait(NULL) < 0;
        } else if (is(word, "exec")) {
            *word = argv[0];
            return execv(*word, word);
        } else if (is(word, "raise")) {
            raise(number(*++word));
        } else if (is(word, "_exit")) {
            _exit(number(word[1]));
        } else if (is(word, "own-group")) {
            setpgid(0, 0);
        } else if (is(word, "echo-signals")) {
            echo_signals();
        } else {
            abort();
        }
    }
    return 0;
}
