#include "tui/terminal/busy.h"

#include <stdio.h>

#include "analyzer/base/text/units.h"
#include "tui/keymap.h"
#include "tui/terminal/pacer.h"
#include "tui/terminal/style.h"

enum {
    INSTRUCTIONS_PER_CHECK = 20000
};

static struct pacer pacer;
static bool cancelled;
static bool tab_cancels;

void busy_reset(void)
{
    pacer = pacer_start();
    cancelled = tab_cancels = false;
}

void busy_let_tab_cancel(void)
{
    tab_cancels = true;
}

bool busy_was_cancelled(void)
{
    return cancelled;
}

static bool cancels(key_code key, size_t waiting)
{
    const enum action action = keymap_action(key);
    const bool leaves =
        action == ACTION_QUIT ||
        (tab_cancels && (action == ACTION_NEXT_VIEW || action == ACTION_PREVIOUS_VIEW));
    return key == ESCAPE_KEY || (waiting == 0 && leaves);
}

/* In a window of its own, since the screen may be half drawn. */
static void show(const char *what)
{
    WINDOW *line = newwin(1, COLS, LINES - 1, 0);
    if (line != NULL) {
        wattrset(line, (int)style_attributes(STYLE_STRONG));
        wprintw(line, "%s, %.1f s. Esc cancels.", what, pacer.last_due - pacer.start);
        terminal_show(line);
        delwin(line);
        touchwin(stdscr);
    }
    cancelled = terminal_look_ahead(cancels);
}

bool busy_go_on(void)
{
    if (!cancelled && pacer_is_due(&pacer))
        show("Loading");
    return !cancelled;
}

bool busy_reading(void *unused, uint64_t done, uint64_t total)
{
    (void)unused;
    if (!cancelled && pacer_is_due(&pacer)) {
        char what[96];
        snprintf(what, sizeof what, "Reading every span: %s of %s",
                 readable_share((int64_t)done, (int64_t)total).text,
                 readable_size((int64_t)total).text);
        show(what);
    }
    return !cancelled;
}

static int on_progress(void *unused)
{
    (void)unused;
    return !busy_go_on();
}

void busy_watch(sqlite3 *db)
{
    sqlite3_progress_handler(db, INSTRUCTIONS_PER_CHECK, on_progress, NULL);
}
