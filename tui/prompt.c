#include "tui/prompt.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

static void erase_character(char *text)
{
    char *last = text;
    for (int size = 0; (size = mblen(text, MB_CUR_MAX)) > 0; text += size)
        last = text;
    *last = '\0';
}

static bool append_character(struct pattern *pattern, key_code key)
{
    char bytes[MB_LEN_MAX];
    size_t length = strlen(pattern->text);
    int size = iswprint(key) ? wctomb(bytes, (wchar_t)key) : -1;
    if (size < 0 || length + (size_t)size >= sizeof pattern->text)
        return false;
    memcpy(pattern->text + length, bytes, (size_t)size);
    pattern->text[length + (size_t)size] = '\0';
    return true;
}

enum prompt_result prompt_edit(struct pattern *pattern, key_code key)
{
    switch (key) {
    case '\r':
    case '\n':
    case FUNCTION_KEY(KEY_ENTER):
        return PROMPT_ACCEPTED;
    case ESCAPE_KEY:
        return PROMPT_CANCELLED;
    case FUNCTION_KEY(KEY_BACKSPACE):
    case DELETE_KEY:
    case CONTROL_KEY('H'):
        erase_character(pattern->text);
        return PROMPT_EDITED;
    case CONTROL_KEY('U'):
    case CONTROL_KEY('W'):
        pattern->text[0] = '\0';
        return PROMPT_EDITED;
    default:
        return append_character(pattern, key) ? PROMPT_EDITED : PROMPT_IGNORED;
    }
}
