#include "analyzer/base/text/markdown.h"

#include "analyzer/base/text/quote.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    SHORTEST_COMMIT = 7, /* GitHub links this many hexadecimal digits */
    SHORTEST_FENCE = 3,
};

static bool is_in(const char *at, const char *set)
{
    return *at != '\0' && strchr(set, *at) != NULL;
}

/* A dot or a colon inside a word may make an address or an emoji of it. */
static bool is_plain_at(const char *text, const char *at)
{
    const bool ends_word = at[1] == '\0' || at[1] == ' ';
    const char *before = at > text ? at - 1 : "";
    switch (*at) {
    case ' ':
        return at > text && !ends_word;
    case '_':
        return is_in(before, LETTERS DIGITS) && is_in(at + 1, LETTERS DIGITS);
    case '.':
        return ends_word || (is_in(before, DIGITS) && is_in(at + 1, DIGITS));
    case ':':
        return ends_word;
    default:
        return is_in(at, LETTERS DIGITS ",;'()%-") && strncasecmp(at, "gh-", 3) != 0 &&
               strspn(at, DIGITS "abcdefABCDEF") < SHORTEST_COMMIT;
    }
}

static bool is_plain(const char *text, size_t size)
{
    for (const char *at = text; at < text + size; at++)
        if (!is_plain_at(text, at))
            return false;
    return true;
}

void markdown_label(FILE *out, const char *text, size_t size)
{
    if (is_plain(text, size))
        fwrite(text, 1, size, out);
    else
        quote_markdown_bytes(out, text, size, SIZE_MAX);
}

static bool may_start_list(const char *line)
{
    const char *after = line + strspn(line, DIGITS);
    return *line == '-' || (is_in(after, ".)") && !is_in(after + 1, DIGITS));
}

static size_t most_backticks(const char *line)
{
    size_t most = 0;
    for (const char *at = line; (at = strchr(at, '`')) != NULL; at += strspn(at, "`"))
        most = MAX(most, strspn(at, "`"));
    return most;
}

static void put_fence(FILE *out, size_t size)
{
    while (size-- > 0)
        putc('`', out);
    putc('\n', out);
}

void markdown_lines(FILE *out, const char *const *lines, size_t count)
{
    bool are_plain = true;
    size_t fence = SHORTEST_FENCE;
    for (size_t i = 0; i < count; i++) {
        are_plain &= is_plain(lines[i], strlen(lines[i])) && !may_start_list(lines[i]);
        fence = MAX(fence, most_backticks(lines[i]) + 1);
    }
    if (!are_plain)
        put_fence(out, fence);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s\n%s", lines[i], are_plain ? "\n" : "");
    if (!are_plain) {
        put_fence(out, fence);
        putc('\n', out);
    }
}
