#include "tui/terminal/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25,
    MAX_WAITING_KEYS = 4096,
    MOST_JOINED_EVENTS = 8,
    PLACE_BITS = 13, /* for a mouse event's line, and for its column */
    PLACE_MASK = (1 << PLACE_BITS) - 1,
    KEY_PASTE_BEGINS = 0x7000, /* past the codes that curses gives to a terminal's own keys */
    KEY_PASTE_ENDS,
};

/* Ctrl-Z is left to curses, which restores and repaints by itself. */
static const int fatal_signals[] = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT,
                                    SIGSEGV, SIGBUS, SIGFPE,  SIGILL,  SIGTRAP};

static FILE *keyboard;
static SCREEN *screen;
static WINDOW *key_source; /* a pad, since reading from a window would show it half drawn */
static sigset_t waiting_mask;
static bool has_the_mouse;
static bool is_pasting;
static key_code waiting_keys[MAX_WAITING_KEYS];
static size_t waiting_count;

/* Prepared beforehand, because a signal handler cannot call curses. */
static struct termios shell_modes;
static char leave_sequence[512];
static size_t leave_length;
static struct sigaction previous_actions[NSIG];
static bool can_bracket_pastes;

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
    const char *const mouse_off = key_mouse != NULL ? "\033[?1006;1000l" : NULL;
    const char *const steps[] = {mouse_off,    exit_attribute_mode, orig_pair,   clear_screen,
                                 keypad_local, cursor_normal,       exit_ca_mode};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        /* Clearing takes the scrollback with it on some terminals; only tidy a shared screen. */
        if (steps[i] != NULL && (steps[i] != clear_screen || exit_ca_mode == NULL))
            tputs(steps[i], 1, collect_leave_byte);
    }
}

/* Has the terminal mark pasted text, whose line ends and letters would otherwise be commands. */
static void bracket_pastes(bool wanted)
{
    static const char on[] = "\033[?2004h";
    static const char off[] = "\033[?2004l";
    const int cause = errno;
    if (can_bracket_pastes && write(STDOUT_FILENO, wanted ? on : off, sizeof on - 1) < 0)
        errno = cause;
}

static void suspend(int number)
{
    bracket_pastes(false);
    previous_actions[number].sa_handler(number);
    bracket_pastes(true);
}

static void start_bracketing_pastes(void)
{
    can_bracket_pastes = key_mouse != NULL; /* the sign of a terminal with xterm's modes */
    define_key("\033[200~", KEY_PASTE_BEGINS);
    define_key("\033[201~", KEY_PASTE_ENDS);
    bracket_pastes(true);
    struct sigaction *of_curses = &previous_actions[SIGTSTP];
    sigaction(SIGTSTP, NULL, of_curses);
    if (of_curses->sa_handler != SIG_IGN && of_curses->sa_handler != SIG_DFL) {
        struct sigaction action = *of_curses;
        action.sa_handler = suspend;
        sigaction(SIGTSTP, &action, NULL);
    }
}

static void restore_and_die(int number)
{
    /* A suspended job has given the terminal back already. */
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (foreground == -1 || foreground == getpgrp()) {
        bracket_pastes(false);
        if (write(STDOUT_FILENO, leave_sequence, leave_length) >= 0)
            tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
    }
    sigaction(number, &previous_actions[number], NULL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    /* The handler must run when the stack has overflowed, too. A sanitizer brings its own. */
    static char spare_stack[1 << 16];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    const struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        int number = fatal_signals[i];
        sigaction(number, NULL, &previous_actions[number]);
        if (previous_actions[number].sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
    }
}

static void block_signal(int number, sigset_t *before)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, number);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

bool terminal_enter(struct error *error)
{
    /* Let in only while waiting, so that no resize slips between a read and the wait. */
    block_signal(SIGWINCH, &waiting_mask);

    tcgetattr(STDOUT_FILENO, &shell_modes);
    catch_fatal_signals(); /* first, or curses installs handlers that hide the cause of death */
    /* Curses would pin its size to these, across resizes. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen = newterm(NULL, stdout, keyboard);
    if (screen == NULL)
        return error_set(error, "cannot set up the terminal");
    /* Until it has once resumed, curses flushes at each cursor move, which tears frames. */
    endwin();
    terminal_show(stdscr);
    prepare_leave_sequence();
    atexit(terminal_leave);
    cbreak();
    noecho();
    nonl();
    key_source = newpad(1, 1);
    keypad(key_source, true);
    nodelay(key_source, true);
    mouseinterval(0);
    terminal_toggle_mouse();
    start_bracketing_pastes();
    set_escdelay(ESCAPE_DELAY_MS);
    return true;
}

void terminal_leave(void)
{
    if (screen == NULL)
        return;
    endwin();
    bracket_pastes(false);
    can_bracket_pastes = false;
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &previous_actions[fatal_signals[i]], NULL);
    delscreen(screen);
    screen = NULL;
}

/* Curses ignores Ctrl-Z while it writes, for long on a slow line. A blocked signal is kept. */
void terminal_show(WINDOW *window)
{
    sigset_t before;
    block_signal(SIGTSTP, &before);
    wrefresh(window);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool terminal_toggle_mouse(void)
{
    has_the_mouse = !has_the_mouse;
    mousemask(has_the_mouse ? BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED
                            : 0,
              NULL);
    return has_the_mouse;
}

struct mouse_event terminal_mouse_event(key_code key)
{
    return (struct mouse_event){(enum mouse_kind)(key >> 2 * PLACE_BITS),
                                (int)(key >> PLACE_BITS & PLACE_MASK), (int)(key & PLACE_MASK)};
}

/* Curses joins the reports that arrive together, and hands out the newest first. */
static void read_mouse(void)
{
    MEVENT events[MOST_JOINED_EVENTS];
    size_t count = 0;
    while (count < MOST_JOINED_EVENTS && getmouse(&events[count]) == OK)
        count++;
    while (count-- > 0) {
        const MEVENT *event = &events[count];
        const key_code kind = event->bstate & BUTTON1_PRESSED   ? MOUSE_CLICK
                              : event->bstate & BUTTON4_PRESSED ? MOUSE_WHEEL_UP
                              : event->bstate & BUTTON5_PRESSED ? MOUSE_WHEEL_DOWN
                                                                : MOUSE_NONE;
        if (kind != MOUSE_NONE)
            waiting_keys[waiting_count++] = (kind << PLACE_BITS | (event->y & PLACE_MASK))
                                                << PLACE_BITS |
                                            (event->x & PLACE_MASK);
    }
}

wint_t terminal_pasted_character(key_code key)
{
    return key >= PASTED_KEY(0) && key < PASTED_KEY(FUNCTION_KEY(0)) ? key - PASTED_KEY(0) : 0;
}

/* A lone Esc ends a paste too, since a slow line may split the mark that does. */
static void add_key(key_code key)
{
    if (key == FUNCTION_KEY(KEY_PASTE_BEGINS))
        is_pasting = true;
    else if (key == FUNCTION_KEY(KEY_PASTE_ENDS) || (is_pasting && key == ESCAPE_KEY))
        is_pasting = false;
    else
        waiting_keys[waiting_count++] = is_pasting && key < FUNCTION_KEY(0) ? PASTED_KEY(key) : key;
}

/* Adds to the waiting keys; false if nothing has been typed, or there is no room. */
static bool read_more(void)
{
    const size_t before = waiting_count;
    while (waiting_count == before && waiting_count + MOST_JOINED_EVENTS <= MAX_WAITING_KEYS) {
        key_code key = 0;
        const int kind = wget_wch(key_source, &key);
        if (kind == ERR)
            break;
        if (kind == KEY_CODE_YES && key == KEY_MOUSE)
            read_mouse();
        else
            add_key(kind == KEY_CODE_YES ? FUNCTION_KEY(key) : key);
    }
    return waiting_count > before;
}

bool terminal_take_key(key_code *key)
{
    if (waiting_count == 0 && !read_more())
        return false;
    *key = waiting_keys[0];
    memmove(waiting_keys, waiting_keys + 1, --waiting_count * sizeof *waiting_keys);
    return true;
}

bool terminal_look_ahead(bool (*stops)(key_code key, size_t waiting))
{
    while (read_more()) {
        const key_code key = waiting_keys[waiting_count - 1];
        if (stops(key, waiting_count - 1)) {
            waiting_count -= key == ESCAPE_KEY;
            return true;
        }
    }
    return false;
}

enum wait_result terminal_wait_for_key(key_code *key, int descriptor)
{
    struct pollfd inputs[] = {{.fd = fileno(keyboard), .events = POLLIN},
                              {.fd = descriptor, .events = POLLIN}};
    for (;;) {
        errno = 0;
        if (terminal_take_key(key))
            return WAIT_KEY;
        if (errno == EIO) /* the shell is gone and left this job in the background */
            return WAIT_TERMINAL_GONE;
        if (inputs[1].revents != 0)
            return WAIT_WOKEN;
        if (ppoll(inputs, 2, NULL, &waiting_mask) > 0 && (inputs[0].revents & ~POLLIN) != 0)
            return WAIT_TERMINAL_GONE;
    }
}

static int run_and_wait(char *const *arguments, const sigset_t *default_signals)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fileno(keyboard), STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &waiting_mask);
    posix_spawnattr_setsigdefault(&attributes, default_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments[0], &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);

    int status = -1;
    errno = failure;
    while (failure == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int terminal_run(char *const *arguments)
{
    /* Ctrl-C and Ctrl-\ are meant for the command, and after Ctrl-Z it is the one to repaint. */
    static const int lent[] = {SIGINT, SIGQUIT, SIGTSTP};
    struct sigaction saved[sizeof lent / sizeof *lent];
    sigset_t signals;
    sigemptyset(&signals);
    endwin();
    bracket_pastes(false);
    for (size_t i = 0; i < sizeof lent / sizeof *lent; i++) {
        const struct sigaction action = {.sa_handler = lent[i] == SIGTSTP ? SIG_DFL : SIG_IGN};
        sigaction(lent[i], &action, &saved[i]);
        sigaddset(&signals, lent[i]);
    }
    const int status = run_and_wait(arguments, &signals);
    const int cause = errno;
    for (size_t i = 0; i < sizeof lent / sizeof *lent; i++)
        sigaction(lent[i], &saved[i], NULL);
    terminal_show(stdscr);
    bracket_pastes(true);
    errno = cause;
    return status;
}
