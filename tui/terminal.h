/* The terminal: taking it over, reading keys, and giving it back however the program ends. */
#ifndef TUI_TERMINAL_H
#define TUI_TERMINAL_H

#include <stdbool.h>
#include <wchar.h>

#include "format/error.h"

/* A character, or FUNCTION_KEY of a curses KEY_ code; the two ranges would otherwise overlap. */
typedef wint_t key_code;
#define FUNCTION_KEY(code) ((key_code)(code) + 0x110000)
#define CONTROL_KEY(letter) ((key_code)(letter) - 'A' + 1)
#define ESCAPE_KEY ((key_code)27)
#define DELETE_KEY ((key_code)127)

/* Finds a terminal that can be drawn on, without touching it yet. */
bool terminal_find(struct error *error);

bool terminal_enter(struct error *error);
void terminal_leave(void);

/* Takes a key that has already been typed. A resize is FUNCTION_KEY(KEY_RESIZE). */
bool terminal_take_key(key_code *key);

/* Makes it the next key to be taken. */
void terminal_return_key(key_code key);

/* False once the terminal is gone. */
bool terminal_wait_for_key(key_code *key);

#endif
