#include "analyzer/cli/record/child.h"

#include "analyzer/base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_STARTED = 127,
    STATUS_SIGNAL_BASE = 128,
};

/* Blocks, rather than handles, so that no disposition changes for the command to inherit. */
static void block_signals(sigset_t *awaited, sigset_t *before)
{
    static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                    SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    sigemptyset(awaited);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(awaited, forwarded[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(awaited, number);

    /* A write of our own that fails must not change the exit status. */
    sigset_t blocked = *awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, before);
}

int child_start(struct child *child, char *const *words)
{
    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return errno;

    /* Orphans then become our children, which is how we know that some are left. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!child->holds_signals) {
        block_signals(&child->awaited_set, &child->inherited_mask);
        /* While SIGCHLD is ignored, the kernel discards exit statuses. */
        child->inherited_sigchld = signal(SIGCHLD, SIG_DFL);
        child->holds_signals = true;
    }

    int failure = 0;
    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, child->inherited_sigchld);
        sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
        if (child->descriptors)
            setrlimit(RLIMIT_NOFILE, child->descriptors);
        execvp(words[0], words);
        failure = errno;
        TEMP_FAILURE_RETRY(write(failure_pipe[1], &failure, sizeof failure));
        _exit(STATUS_NOT_STARTED);
    }
    if (child->pid < 0)
        failure = errno;
    close(failure_pipe[1]);
    if (TEMP_FAILURE_RETRY(read(failure_pipe[0], &failure, sizeof failure)) > 0)
        waitpid(child->pid, NULL, 0);
    close(failure_pipe[0]);
    return failure;
}

static void reap(struct child *child)
{
    int status;
    pid_t pid;
    /* What another thread of ours has started is none of the command's. */
    while ((pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0) {
        if (pid == child->pid) {
            child->ended = true;
            child->wait_status = status;
        }
    }
    child->left_processes = pid == 0;
}

/* A terminal signals its whole foreground group, but a hangup goes to the session leader alone. */
static bool went_to_our_group(const siginfo_t *info)
{
    if (info->si_code != SI_KERNEL)
        return false;
    if (info->si_signo == SIGHUP)
        return getsid(0) != getpid();
    return info->si_signo == SIGINT || info->si_signo == SIGQUIT || info->si_signo == SIGWINCH;
}

/* Under nohup, say, a signal is ignored and still reaches us, since we block it. */
static bool asks_to_stop(int number)
{
    struct sigaction action;
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

static void forward(struct child *child, const siginfo_t *info)
{
    if (asks_to_stop(info->si_signo) && info->si_pid != child->pid)
        child->stop_signal = info->si_signo;
    if (went_to_our_group(info)) {
        /* A command that made a group of its own, as timeout(1) does, has missed it. */
        if (getpgid(child->pid) == child->pid)
            killpg(child->pid, info->si_signo);
    } else if (info->si_pid == child->pid) {
        /* It signalled its own group or its parent; neither asks for an echo. */
    } else if (info->si_code == SI_QUEUE) {
        sigqueue(child->pid, info->si_signo, info->si_value);
    } else {
        kill(child->pid, info->si_signo);
    }
}

void child_attend(struct child *child, const struct timespec *patience)
{
    while (!child->ended) {
        siginfo_t info;
        const int number = sigtimedwait(&child->awaited_set, &info, patience);
        if (number == SIGCHLD)
            reap(child);
        else if (number > 0)
            forward(child, &info);
        else if (errno == EAGAIN)
            return;
    }
}

bool child_take_stop(struct child *child)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&pending, number) == 1 && asks_to_stop(number))
            child->stop_signal = number;
    if (child->stop_signal)
        child->wait_status = W_EXITCODE(0, child->stop_signal);
    return child->stop_signal != 0;
}

int child_mirror_ending(const struct child *child)
{
    if (WIFEXITED(child->wait_status))
        return WEXITSTATUS(child->wait_status);

    const int number = WTERMSIG(child->wait_status);
    /* A core dump of ours would overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    /* A container's first process cannot kill itself. */
    return STATUS_SIGNAL_BASE + number;
}
