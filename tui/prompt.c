#include "tui/prompt.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

static size_t after_character(const struct line *line, size_t place)
{
    const int size = mblen(line->text + place, MB_CUR_MAX);
    return place + (size < 0 ? 1 : (size_t)size);
}

static size_t before_cursor(const struct line *line)
{
    size_t place = 0;
    while (after_character(line, place) < line->cursor)
        place = after_character(line, place);
    return place;
}

static size_t word_start(const struct line *line)
{
    size_t place = line->cursor;
    while (place > 0 && line->text[place - 1] == ' ')
        place--;
    while (place > 0 && line->text[place - 1] != ' ')
        place--;
    return place;
}

static enum prompt_result erase_between(struct line *line, size_t from, size_t to)
{
    memmove(line->text + from, line->text + to, strlen(line->text + to) + 1);
    line->cursor = from;
    return PROMPT_EDITED;
}

static enum prompt_result go_to(struct line *line, size_t place)
{
    line->cursor = place;
    return PROMPT_IGNORED;
}

bool line_insert(struct line *line, const char *text)
{
    const size_t size = strlen(text);
    if (strlen(line->text) + size >= sizeof line->text)
        return false;
    char *place = line->text + line->cursor;
    memmove(place + size, place, strlen(place) + 1);
    for (size_t i = 0; i < size; i++)
        place[i] = text[i];
    line->cursor += size;
    return true;
}

struct line line_of(const char *text)
{
    struct line line = {0};
    line_insert(&line, text);
    return line;
}

static enum prompt_result type(struct line *line, key_code key)
{
    char bytes[MB_LEN_MAX + 1] = "";
    return iswprint(key) && wctomb(bytes, (wchar_t)key) > 0 && line_insert(line, bytes)
               ? PROMPT_EDITED
               : PROMPT_IGNORED;
}

enum prompt_result prompt_paste(struct line *line, wint_t character, bool takes_lines)
{
    if (character == '\r' || character == '\n')
        return takes_lines && line_insert(line, "\n") ? PROMPT_EDITED : PROMPT_IGNORED;
    return type(line, character == '\t' ? ' ' : character);
}

enum prompt_result prompt_edit(struct line *line, key_code key)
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
        return erase_between(line, before_cursor(line), line->cursor);
    case FUNCTION_KEY(KEY_DC):
    case CONTROL_KEY('D'):
        return erase_between(line, line->cursor, after_character(line, line->cursor));
    case CONTROL_KEY('U'):
        return erase_between(line, 0, line->cursor);
    case CONTROL_KEY('W'):
        return erase_between(line, word_start(line), line->cursor);
    case CONTROL_KEY('K'):
        return erase_between(line, line->cursor, strlen(line->text));
    case FUNCTION_KEY(KEY_LEFT):
    case CONTROL_KEY('B'):
        return go_to(line, before_cursor(line));
    case FUNCTION_KEY(KEY_RIGHT):
    case CONTROL_KEY('F'):
        return go_to(line, after_character(line, line->cursor));
    case FUNCTION_KEY(KEY_HOME):
    case CONTROL_KEY('A'):
        return go_to(line, 0);
    case FUNCTION_KEY(KEY_END):
    case CONTROL_KEY('E'):
        return go_to(line, strlen(line->text));
    default:
        return type(line, key);
    }
}
