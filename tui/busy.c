#include "tui/busy.h"

#include <stdio.h>

#include "tui/draw.h"
#include "tui/keymap.h"

enum {
    INSTRUCTIONS_PER_CHECK = 20000
};

static void read_keys(struct busy *busy)
{
    const size_t capacity = sizeof busy->typed_ahead / sizeof *busy->typed_ahead;
    key_code key = 0;
    while (!busy->cancelled && terminal_take_key(&key)) {
        bool quits = keymap_action(key) == ACTION_QUIT && busy->typed_ahead_count == 0;
        busy->cancelled = key == ESCAPE_KEY || quits;
        if (key != ESCAPE_KEY && busy->typed_ahead_count < capacity)
            busy->typed_ahead[busy->typed_ahead_count++] = key;
    }
}

static int on_progress(void *context)
{
    struct busy *busy = context;
    if (pacer_is_due(&busy->pacer)) {
        char text[64];
        snprintf(text, sizeof text, "Loading, %.1f s. Esc cancels.",
                 busy->pacer.last_due - busy->pacer.start);
        struct pen pen = pen_at_line(LINES - 1);
        draw_text(&pen, STYLE_STRONG, text);
        clrtoeol();
        refresh();
        read_keys(busy);
    }
    return busy->cancelled;
}

void busy_begin(struct busy *busy, sqlite3 *db)
{
    *busy = (struct busy){.db = db, .pacer = pacer_start()};
    sqlite3_progress_handler(db, INSTRUCTIONS_PER_CHECK, on_progress, busy);
}

bool busy_end(struct busy *busy)
{
    sqlite3_progress_handler(busy->db, 0, NULL, NULL);
    while (busy->typed_ahead_count > 0)
        terminal_return_key(busy->typed_ahead[--busy->typed_ahead_count]);
    return !busy->cancelled;
}
