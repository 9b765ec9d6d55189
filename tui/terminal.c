#include "tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25
};

/* Ctrl-Z is left to curses, which restores and repaints by itself. */
static const int fatal_signals[] = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT,
                                    SIGSEGV, SIGBUS, SIGFPE,  SIGILL,  SIGTRAP};

static FILE *keyboard;
static SCREEN *screen;
static sigset_t waiting_mask;

/* Prepared beforehand, because a signal handler cannot call curses. */
static struct termios shell_modes;
static char leave_sequence[512];
static size_t leave_length;
static struct sigaction previous_actions[NSIG];

bool terminal_find(struct error *error)
{
    static const char advice[] = "`passtrace report` prints the pass tree as text";
    /* Standard input may be carrying the trace. */
    keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (keyboard == NULL || !isatty(STDOUT_FILENO))
        return error_set(error, "the TUI needs a terminal; %s", advice);

    const char *type = getenv("TERM");
    int status = 0;
    bool usable = setupterm(NULL, STDOUT_FILENO, &status) == OK;
    if (usable) {
        usable = cursor_address != NULL;
        del_curterm(cur_term);
    }
    return usable ||
           error_set(error, "TERM=%s is unknown here or cannot move its cursor; try TERM=xterm; %s",
                     type != NULL ? type : "", advice);
}

static int collect_leave_byte(int byte)
{
    if (leave_length < sizeof leave_sequence)
        leave_sequence[leave_length++] = (char)byte;
    return byte;
}

static void prepare_leave_sequence(void)
{
    const char *const steps[] = {exit_attribute_mode, orig_pair,     clear_screen,
                                 keypad_local,        cursor_normal, exit_ca_mode};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        /* Clearing takes the scrollback with it on some terminals; only tidy a shared screen. */
        if (steps[i] != NULL && (steps[i] != clear_screen || exit_ca_mode == NULL))
            tputs(steps[i], 1, collect_leave_byte);
    }
}

static void restore_and_die(int number)
{
    /* A suspended job has given the terminal back already. */
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (foreground == -1 || foreground == getpgrp()) {
        if (write(STDOUT_FILENO, leave_sequence, leave_length) >= 0)
            tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
    }
    sigaction(number, &previous_actions[number], NULL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    const struct sigaction action = {.sa_handler = restore_and_die};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        int number = fatal_signals[i];
        sigaction(number, NULL, &previous_actions[number]);
        if (previous_actions[number].sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
    }
}

bool terminal_enter(struct error *error)
{
    /* Let in only while waiting, so that no resize slips between a read and the wait. */
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, &waiting_mask);

    tcgetattr(STDOUT_FILENO, &shell_modes);
    catch_fatal_signals(); /* first, or curses installs handlers that hide the cause of death */
    /* Curses would pin its size to these, across resizes. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen = newterm(NULL, stdout, keyboard);
    if (screen == NULL)
        return error_set(error, "cannot set up the terminal");
    prepare_leave_sequence();
    atexit(terminal_leave);
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    return true;
}

void terminal_leave(void)
{
    if (screen == NULL)
        return;
    endwin();
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &previous_actions[fatal_signals[i]], NULL);
    delscreen(screen);
    screen = NULL;
}

bool terminal_take_key(key_code *key)
{
    int kind = get_wch(key);
    if (kind == KEY_CODE_YES)
        *key = FUNCTION_KEY(*key);
    return kind != ERR;
}

void terminal_return_key(key_code key)
{
    if (key >= FUNCTION_KEY(0))
        ungetch((int)(key - FUNCTION_KEY(0)));
    else
        unget_wch((wchar_t)key);
}

bool terminal_wait_for_key(key_code *key)
{
    struct pollfd input = {.fd = fileno(keyboard), .events = POLLIN};
    for (;;) {
        errno = 0;
        if (terminal_take_key(key))
            return true;
        if (errno == EIO) /* the shell is gone and left this job in the background */
            return false;
        if (ppoll(&input, 1, NULL, &waiting_mask) > 0 && (input.revents & ~POLLIN) != 0)
            return false;
    }
}
