#include "tui/keymap.h"

#include <curses.h>

const struct binding keymap[ACTION_COUNT] = {
    [ACTION_DOWN] = {{'j', FUNCTION_KEY(KEY_DOWN)}, .help = "next row", .heading = "Move"},
    [ACTION_UP] = {{'k', FUNCTION_KEY(KEY_UP)}, .help = "previous row"},
    [ACTION_PAGE_DOWN] = {{FUNCTION_KEY(KEY_NPAGE), ' ', CONTROL_KEY('F')}, .help = "next page"},
    [ACTION_PAGE_UP] = {{FUNCTION_KEY(KEY_PPAGE), CONTROL_KEY('B')}, .help = "previous page"},
    [ACTION_FIRST] = {{'g', FUNCTION_KEY(KEY_HOME)}, .help = "first row"},
    [ACTION_LAST] = {{'G', FUNCTION_KEY(KEY_END)}, .help = "last row"},

    [ACTION_OPEN] = {{'\r', '\n', FUNCTION_KEY(KEY_ENTER)},
                     .help = "fold or unfold; in a ranking, show the row in the tree",
                     .heading = "Tree",
                     .label = "open"},
    [ACTION_IN] = {{'l', FUNCTION_KEY(KEY_RIGHT)},
                   .help = "unfold, then go to the first child",
                   .scope = SCOPE_TREE},
    [ACTION_OUT] = {{'h', FUNCTION_KEY(KEY_LEFT)},
                    .help = "fold, then go to the parent",
                    .scope = SCOPE_TREE},
    [ACTION_PARENT] = {{'u'}, .help = "go to the parent", .scope = SCOPE_TREE},
    [ACTION_UNFOLD] = {{'+', '='}, .help = "unfold", .scope = SCOPE_TREE},
    [ACTION_FOLD] = {{'-'}, .help = "fold", .scope = SCOPE_TREE},
    [ACTION_UNFOLD_ALL] = {{'E'}, .help = "unfold everything", .scope = SCOPE_TREE},
    [ACTION_FOLD_ALL] = {{'C'}, .help = "fold everything", .scope = SCOPE_TREE},
    [ACTION_COSTLIEST] = {{'c'},
                          .help = "go to the costliest child",
                          .label = "costliest",
                          .scope = SCOPE_TREE},

    [ACTION_NEXT_VIEW] = {{'\t'},
                          .help = "next view, keeping the selected pass",
                          .heading = "View",
                          .label = "view"},
    [ACTION_PREVIOUS_VIEW] = {{FUNCTION_KEY(KEY_BTAB)}, .help = "previous view"},
    [ACTION_MEASURE] = {{'m'},
                        .help = "measure time, allocated bytes or allocation count",
                        .label = "measure"},
    [ACTION_GROUP] = {{'b'},
                      .help = "rank by name or by detail",
                      .label = "name/detail",
                      .scope = SCOPE_GROUPED},
    [ACTION_SORT_NEXT] = {{'s', '>'}, .help = "sort by the next column", .label = "sort"},
    [ACTION_SORT_PREVIOUS] = {{'S', '<'}, .help = "sort by the previous column"},
    [ACTION_REVERSE] = {{'I'}, .help = "reverse the order"},

    [ACTION_SEARCH] = {{'/'},
                       .help = "search as you type, folded rows too",
                       .heading = "Find",
                       .label = "search"},
    [ACTION_NEXT_MATCH] = {{'n'}, .help = "next match"},
    [ACTION_PREVIOUS_MATCH] = {{'N'}, .help = "previous match"},
    [ACTION_FILTER] = {{'\\', 'f'},
                       .help = "filter: hide the rows that do not match",
                       .label = "filter"},
    [ACTION_BACK] = {{ESCAPE_KEY, FUNCTION_KEY(KEY_BACKSPACE), DELETE_KEY, CONTROL_KEY('H')},
                     .help = "back: close, end the search, or end the filter"},

    [ACTION_DETAILS] = {{'i'},
                        .help = "the row's whole name and figures, and all warnings",
                        .heading = "Other"},
    [ACTION_REDRAW] = {{CONTROL_KEY('L')}, .help = "redraw the screen"},
    [ACTION_HELP] = {{'?', FUNCTION_KEY(KEY_F(1))}, .help = "this help", .label = "help"},
    [ACTION_QUIT] = {{'q'}, .help = "quit", .label = "quit"},
};

/* Terminals differ in what they send for Enter and Backspace, so those have several codes. */
static const struct {
    key_code key;
    struct key_name name;
} key_names[] = {
    {FUNCTION_KEY(KEY_DOWN), {"Down"}},
    {FUNCTION_KEY(KEY_UP), {"Up"}},
    {FUNCTION_KEY(KEY_LEFT), {"Left"}},
    {FUNCTION_KEY(KEY_RIGHT), {"Right"}},
    {FUNCTION_KEY(KEY_NPAGE), {"PgDn"}},
    {FUNCTION_KEY(KEY_PPAGE), {"PgUp"}},
    {FUNCTION_KEY(KEY_HOME), {"Home"}},
    {FUNCTION_KEY(KEY_END), {"End"}},
    {FUNCTION_KEY(KEY_BTAB), {"Shift-Tab"}},
    {FUNCTION_KEY(KEY_F(1)), {"F1"}},
    {FUNCTION_KEY(KEY_ENTER), {"Enter"}},
    {'\r', {"Enter"}},
    {'\n', {"Enter"}},
    {FUNCTION_KEY(KEY_BACKSPACE), {"Backspace"}},
    {DELETE_KEY, {"Backspace"}},
    {CONTROL_KEY('H'), {"Backspace"}},
    {ESCAPE_KEY, {"Esc"}},
    {'\t', {"Tab"}},
    {' ', {"Space"}},
};

enum action keymap_action(key_code key)
{
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        for (size_t i = 0; i < KEYS_PER_ACTION && keymap[action].keys[i] != 0; i++) {
            if (keymap[action].keys[i] == key)
                return action;
        }
    }
    return ACTION_NONE;
}

struct key_name keymap_key_name(key_code key)
{
    for (size_t i = 0; i < sizeof key_names / sizeof *key_names; i++) {
        if (key_names[i].key == key)
            return key_names[i].name;
    }
    if (key < ' ')
        return (struct key_name){{'C', 't', 'r', 'l', '-', (char)(key + 'A' - 1)}};
    return (struct key_name){{(char)key}};
}

struct key_name keymap_name(enum action action)
{
    return keymap_key_name(keymap[action].keys[0]);
}
