/* The terminal: taking it over, reading keys, and giving it back however the program ends. */
#ifndef TUI_TERMINAL_TERMINAL_H
#define TUI_TERMINAL_TERMINAL_H

#include <curses.h>
#include <stdbool.h>
#include <wchar.h>

#include "format/error.h"

/* A character, or FUNCTION_KEY of a curses KEY_ code; the two ranges would otherwise overlap. */
typedef wint_t key_code;
#define FUNCTION_KEY(code) ((key_code)(code) + 0x110000)
#define CONTROL_KEY(letter) ((key_code)(letter) - 'A' + 1)
/* A character that was pasted, not typed. No key is bound to one. */
#define PASTED_KEY(character) ((key_code)(character) + 0x200000)
#define ESCAPE_KEY ((key_code)27)
#define DELETE_KEY ((key_code)127)

enum mouse_kind {
    MOUSE_NONE,
    MOUSE_CLICK,
    MOUSE_WHEEL_UP,
    MOUSE_WHEEL_DOWN,
};

struct mouse_event {
    enum mouse_kind kind;
    int line, column;
};

/* What the mouse does is packed into a key code too, so that it can wait among the keys. */
struct mouse_event terminal_mouse_event(key_code key);

/* 0 unless the key is a PASTED_KEY. */
wint_t terminal_pasted_character(key_code key);

/* Returns whether the mouse is the program's now. */
bool terminal_toggle_mouse(void);

/* Finds a terminal that can be drawn on, without touching it yet. */
bool terminal_find(struct error *error);

bool terminal_enter(struct error *error);
void terminal_leave(void);

/* Use in place of `wrefresh`, which can lose a Ctrl-Z. */
void terminal_show(WINDOW *window);

/* Takes a key that has already been typed. A resize is FUNCTION_KEY(KEY_RESIZE). */
bool terminal_take_key(key_code *key);

/* Reads the keys typed so far and leaves them to be taken, up to one that `stops` accepts, which is
 * told how many wait before it. Returns whether there was one; an Esc that stops is used up. */
bool terminal_look_ahead(bool (*stops)(key_code key, size_t waiting));

enum wait_result {
    WAIT_KEY,
    WAIT_WOKEN,
    WAIT_TERMINAL_GONE,
};

/* Waits for a key, or until `descriptor` can be read; -1 for none. */
enum wait_result terminal_wait_for_key(key_code *key, int descriptor);

/* Lends the terminal to a command and waits for it. Returns a wait status, or -1 with errno. */
int terminal_run(char *const *arguments);

#endif
