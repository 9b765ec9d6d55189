#include "tui/keymap.h"

#include <curses.h>
#include <string.h>

const struct binding keymap[ACTION_COUNT] = {
    {ACTION_DOWN,
     {'j', FUNCTION_KEY(KEY_DOWN)},
     .help = "next row",
     .heading = "Move",
     .scope = SCOPE_LIST},
    {ACTION_UP, {'k', FUNCTION_KEY(KEY_UP)}, .help = "previous row", .scope = SCOPE_LIST},
    {ACTION_PAGE_DOWN,
     {FUNCTION_KEY(KEY_NPAGE), ' ', CONTROL_KEY('F')},
     .help = "next page",
     .scope = SCOPE_LIST},
    {ACTION_PAGE_UP,
     {FUNCTION_KEY(KEY_PPAGE), CONTROL_KEY('B')},
     .help = "previous page",
     .scope = SCOPE_LIST},
    {ACTION_FIRST, {'g', FUNCTION_KEY(KEY_HOME)}, .help = "first row", .scope = SCOPE_LIST},
    {ACTION_LAST, {'G', FUNCTION_KEY(KEY_END)}, .help = "last row", .scope = SCOPE_LIST},

    {ACTION_OPEN,
     {'\r', '\n', FUNCTION_KEY(KEY_ENTER)},
     .help = "fold or unfold",
     .scope = SCOPE_TREE,
     .heading = "Tree"},
    {ACTION_IN,
     {'l', FUNCTION_KEY(KEY_RIGHT)},
     .help = "unfold, then go to the first child",
     .scope = SCOPE_TREE},
    {ACTION_OUT,
     {'h', FUNCTION_KEY(KEY_LEFT)},
     .help = "fold, then go to the parent",
     .scope = SCOPE_TREE},
    {ACTION_PARENT, {'u'}, .help = "go to the parent", .scope = SCOPE_TREE},
    {ACTION_UNFOLD, {'+', '='}, .help = "unfold", .scope = SCOPE_TREE},
    {ACTION_FOLD, {'-'}, .help = "fold", .scope = SCOPE_TREE},
    {ACTION_UNFOLD_ALL, {'E'}, .help = "unfold everything", .scope = SCOPE_TREE},
    {ACTION_FOLD_ALL, {'C'}, .help = "fold everything", .scope = SCOPE_TREE},
    {ACTION_COSTLIEST,
     {'c'},
     .help = "go to the costliest child",
     .label = "costliest",
     .scope = SCOPE_TREE | SCOPE_COLUMNS},

    {ACTION_NEXT_VIEW,
     {'\t'},
     .help = "next view, keeping the selected pass",
     .heading = "View",
     .label = "view"},
    {ACTION_PREVIOUS_VIEW, {FUNCTION_KEY(KEY_BTAB)}, .help = "previous view"},
    {ACTION_GO_TO_VIEW, {'1'}, .help = "and the other keys in the tabs: that view"},
    {ACTION_NAME_VIEW, {'@'}, .help = "go to a view by the first letters of its title"},
    {ACTION_MEASURE,
     {'m'},
     .help = "next measure: time, bytes, CPU, leaks, counters",
     .label = "measure",
     .scope = SCOPE_MEASURED},
    {ACTION_PREVIOUS_MEASURE, {'M'}, .help = "previous measure", .scope = SCOPE_MEASURED},
    {ACTION_SORT_NEXT,
     {'s', '>'},
     .help = "sort by the next column",
     .label = "sort",
     .scope = SCOPE_COLUMNS},
    {ACTION_SORT_PREVIOUS,
     {'S', '<'},
     .help = "sort by the previous column",
     .scope = SCOPE_COLUMNS},
    {ACTION_REVERSE, {'I'}, .help = "reverse the order", .scope = SCOPE_COLUMNS},

    {ACTION_SEARCH,
     {'/'},
     .help = "search as you type, folded rows too",
     .heading = "Find",
     .label = "search",
     .scope = SCOPE_LIST},
    {ACTION_NEXT_MATCH, {'n'}, .help = "next match", .scope = SCOPE_LIST},
    {ACTION_PREVIOUS_MATCH, {'N'}, .help = "previous match", .scope = SCOPE_LIST},
    {ACTION_FILTER,
     {'\\', 'f'},
     .help = "filter: hide the rows that do not match",
     .label = "filter",
     .scope = SCOPE_LIST},
    {ACTION_SELECT, {'&'}, .help = "select, in every view: since 2s, thread main, hide xmalloc"},
    {ACTION_ONLY, {'O'}, .help = "select only this span or function"},
    {ACTION_HIDE, {'X'}, .help = "hide it: charge it to its callers"},
    {ACTION_BACK,
     {ESCAPE_KEY, FUNCTION_KEY(KEY_BACKSPACE), DELETE_KEY, CONTROL_KEY('H')},
     .help = "back: end a jump, a search, a filter, then the selection"},

    {ACTION_DETAILS,
     {'i'},
     .help = "show or hide the detail pane",
     .label = "details",
     .heading = "Other"},
    {ACTION_ALL_DETAILS, {'D'}, .help = "the details on a page of their own"},
    {ACTION_SAVE, {'w'}, .help = "save the view as text, or as CSV to a name.csv", .label = "save"},
    {ACTION_PAUSE,
     {'Z'},
     .help = "with --follow: pause, or go on",
     .label = "pause",
     .scope = SCOPE_FOLLOWING},
    {ACTION_MOUSE, {CONTROL_KEY('T')}, .help = "let the mouse select text, or click again"},
    {ACTION_REDRAW, {CONTROL_KEY('L')}, .help = "redraw the screen"},
    {ACTION_HELP, {'?', FUNCTION_KEY(KEY_F(1))}, .help = "this help", .label = "help"},
    {ACTION_QUIT, {'q'}, .help = "quit", .label = "quit"},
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
    {FUNCTION_KEY(KEY_SLEFT), {"Shift-Left"}},
    {FUNCTION_KEY(KEY_SRIGHT), {"Shift-Right"}},
    {ESCAPE_KEY, {"Esc"}},
    {'\t', {"Tab"}},
    {' ', {"Space"}},
};

static int find_action(const struct binding *bindings, size_t count, key_code key)
{
    for (const struct binding *binding = bindings; binding < bindings + count; binding++) {
        for (size_t i = 0; i < KEYS_PER_ACTION && binding->keys[i] != 0; i++) {
            if (binding->keys[i] == key)
                return binding->action;
        }
    }
    return ACTION_NONE;
}

int bindings_action(const struct bindings *bindings, key_code key)
{
    return find_action(bindings->items, bindings->count, key);
}

enum action keymap_action(key_code key)
{
    return (enum action)find_action(keymap, ACTION_COUNT, key);
}

/* Adds the binding with those of its keys that are still free, if any is. */
static void add_binding(struct bindings *bindings, struct binding binding, const key_code *keys)
{
    size_t count = 0;
    memset(binding.keys, 0, sizeof binding.keys);
    for (size_t i = 0; i < KEYS_PER_ACTION && keys[i] != 0; i++) {
        if (bindings_action(bindings, keys[i]) == ACTION_NONE)
            binding.keys[count++] = keys[i];
    }
    if (count > 0 && bindings->count < MAX_BINDINGS)
        bindings->items[bindings->count++] = binding;
}

struct bindings keymap_own(const struct binding *own)
{
    struct bindings bindings = {0};
    for (; own != NULL && own->help != NULL; own++) {
        const bool is_common = own->keys[0] == 0 && own->action < ACTION_COUNT;
        add_binding(&bindings, *own, is_common ? keymap[own->action].keys : own->keys);
    }
    return bindings;
}

struct bindings keymap_merge(const struct binding *own, unsigned scopes)
{
    struct bindings bindings = keymap_own(own);
    const char *heading = NULL;
    for (const struct binding *common = keymap; common < keymap + ACTION_COUNT; common++) {
        const size_t count = bindings.count;
        struct binding binding = *common;
        binding.heading = heading = common->heading != NULL ? common->heading : heading;
        if ((common->scope & ~scopes) == 0)
            add_binding(&bindings, binding, common->keys);
        heading = bindings.count > count ? NULL : heading;
    }
    return bindings;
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

int keymap_distance(int action, int page_height)
{
    enum {
        WHOLE_WAY = 1 << 30
    };
    const int distances[] = {
        [ACTION_DOWN] = 1,
        [ACTION_UP] = -1,
        [ACTION_PAGE_DOWN] = page_height,
        [ACTION_PAGE_UP] = -page_height,
        [ACTION_FIRST] = -WHOLE_WAY,
        [ACTION_LAST] = WHOLE_WAY,
    };
    return action <= ACTION_LAST ? distances[action] : 0;
}
