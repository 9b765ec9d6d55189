#include "analyzer/base/text/shell.h"

#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <string.h>

static const char quoted_quote[] = "'\\''";

static bool needs_quotes(const char *word, bool is_command)
{
    for (const char *at = word; *at != '\0'; at++)
        if ((unsigned char)*at <= ' ' || strchr("!\"#$&'()*;<>?[\\]^`{|}~\x7f", *at) != NULL)
            return true;
    /* A first word with an equals sign would be an assignment. */
    return *word == '\0' || (is_command && strchr(word, '=') != NULL);
}

static char *append_quoted(char *end, const char *word)
{
    *end++ = '\'';
    for (; *word != '\0'; word++) {
        if (*word == '\'')
            end = stpcpy(end, quoted_quote);
        else
            *end++ = *word;
    }
    *end++ = '\'';
    return end;
}

char *shell_join(const char *const *words, size_t count)
{
    if (count == 0)
        return NULL;
    size_t size = 0;
    for (size_t index = 0; index < count; index++)
        size += strlen(words[index]) * strlen(quoted_quote) + sizeof "''";
    char *line = memory_zeroed(size, 1);
    char *end = line;
    for (size_t index = 0; index < count; index++) {
        const char *word = words[index];
        if (index > 0)
            *end++ = ' ';
        end = needs_quotes(word, index == 0) ? append_quoted(end, word) : stpcpy(end, word);
    }
    return line;
}
