#include "analyzer/base/text/short_name.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/base/text/brackets.h"
#include "analyzer/base/text/safe.h"

#include <stdlib.h>
#include <string.h>

#define OMITTED ".."

/* Past a word, an operator's name or a whole pair of brackets. One that is never closed takes the
 * rest. */
static char *skip_part(char *at)
{
    const size_t size = strchr("<([{", *at) ? brackets_size(at) : name_token_size(at);
    return at + (size > 0 ? size : strlen(at));
}

/* Only brackets that follow a name: "(anonymous namespace)" and Rust's "<T as Trait>" stay, and
 * the search goes on inside the latter. */
static void empty_brackets(char *name, const char *pair)
{
    char *to = name;
    char previous = ' ';
    for (char *from = name; *from != '\0';) {
        const bool follows_name =
            ISIDNUM(previous) || strchr(">)]", previous) || (previous == ':' && *from == '<');
        char *end = *from == '<' && !follows_name ? from + 1 : skip_part(from);
        const bool empties = *from == pair[0] && follows_name && end[-1] == pair[1] &&
                             (size_t)(end - from) > strlen(OMITTED) + 2;
        previous = end[-1];
        if (empties) {
            *to++ = pair[0];
            to = mempcpy(to, OMITTED, strlen(OMITTED));
            from = end - 1;
        }
        memmove(to, from, (size_t)(end - from));
        to += end - from;
        from = end;
    }
    *to = '\0';
}

/* Only C++ has one, and only before a function with parameters. */
static char *after_return_type(char *name)
{
    char *start = name;
    for (char *at = name; *at != '\0' && strncmp(at, "operator", strlen("operator")) != 0;
         at = skip_part(at)) {
        if (*at == '(' && at > start && at[-1] != ':')
            return start;
        if (*at == ' ')
            start = at + 1;
    }
    return strstr(start, "operator") != NULL ? start : name;
}

char *short_name(const char *function, size_t columns)
{
    char *name = memory_format("%s", function);
    if (text_width(name) > columns)
        empty_brackets(name, "()");
    if (text_width(name) > columns)
        empty_brackets(name, "<>");
    char *start = text_width(name) > columns ? after_return_type(name) : name;
    const char *mark = "";
    size_t width = text_width(start);
    for (char *at = start; *at != '\0' && width + strlen(mark) > columns; at = skip_part(at)) {
        /* Rust's "::<T>" and "::{closure#0}" say nothing without the name before them. */
        if (strncmp(at, "::", 2) == 0 && at[2] != '<' && at[2] != '{') {
            width -= text_bytes_width(start, (size_t)(at + 2 - start));
            start = at + 2;
            mark = OMITTED;
            at++;
        }
    }
    char *result = memory_format("%s%s", mark, start);
    free(name);
    return result;
}
